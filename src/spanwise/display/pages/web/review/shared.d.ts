// What base.js and view.js give every page. They are classic scripts, so these names are global.

import type { Entry, Part, Path, Shown, Span, Task } from "./types.js";

type Child = Node | string | number | boolean | null | undefined | Child[];

declare global {
  const data: {
    title: string;
    token: string;
    annotator: string | null;
    task: Task;
    labels: string[];
    order: string;
    label: string | null;
  };
  const main: HTMLElement;
  const address: {
    read(): Record<string, string>;
    write(state: Record<string, string | null | undefined>, how?: { replace?: boolean }): void;
  };
  function h(selector: string, attributes?: object | null, ...children: Child[]): HTMLElement;
  function nameOf(path: Path): string;
  function spaced(name: string): string;
  function number(value: number): string;
  function reveal(pane: Element, target: Element | Range | undefined): void;
  function highlighted(
    text: string,
    records: { parts: { spans?: Span[] }[] }[],
  ): { element: HTMLElement };
  function cutoutView(cutout: object, pictures: object[]): Child;
  function partsView(parts: Part[]): Child;

  interface DocumentView {
    element: HTMLElement;
    text: HTMLElement;
    list: HTMLElement;
    find: HTMLInputElement;
    records: Entry[];
    rows: Map<Entry, HTMLElement>;
    focused: Entry | null | undefined;
    focus(entry: Entry | undefined, how?: { scroll?: boolean }): void;
    setKept(entry: Entry, isKept: boolean): void;
  }
  function documentView(
    shown: Shown,
    options: {
      find?: string;
      empty?: string;
      filter?: ((entry: Entry) => boolean) | false;
      controls?(entry: Entry): Child;
      onrow?(entry: Entry, part?: Part): void;
      onmark?(entry: Entry, shortest: { record: Entry; part: Part }): void;
    },
  ): DocumentView;
}
