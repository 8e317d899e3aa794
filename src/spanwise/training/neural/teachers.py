"""Train large teachers on the labels, and let them label other texts for a small student."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.queries import EncodedBatch
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow, batch_by_length
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.training.lessons import Lesson, record_lessons
from spanwise.training.neural.loop import TrainingLoop
from spanwise.training.neural.network import Network
from spanwise.training.neural.pretrained import load_pretrained_encoder
from spanwise.training.neural.setup import TrainingSetup
from spanwise.training.plan import LABELLING_SHARE, TEACHING_SHARE
from spanwise.training.presets import PRESETS
from spanwise.training.schedule import plan_training_phases

log = logging.getLogger(__name__)

_MAX_TEACHERS = 3
_LABELLING_BATCH_TOKENS = 1500


def teach(
    setup: TrainingSetup,
    by_phase: Sequence[list[Lesson]],
    texts: Sequence[Document],
    has_failed: Callable[[EncoderModel], bool],
    suffix: str,
) -> list[Lesson]:
    """Return lessons about some texts, with the soft targets of teachers that learned `by_phase`.

    Each teacher has a seed of its own, and goes on through the texts from where the last one
    stopped. So the student learns their average, and no text has to be labelled twice for that.
    A teacher that `has_failed` labels nothing. `suffix` is added to each teacher's name.
    """
    plan, settings = setup.plan, setup.settings
    assert plan.teacher
    preset = PRESETS[settings.preset]
    phases = plan_training_phases(
        by_phase, epochs=settings.epochs, max_steps=preset.teacher_steps, is_hurried=False
    )
    fitting = min(
        preset.teacher_steps / sum(phase.steps for phase in phases),
        plan.teacher_tokens / sum(phase.steps * phase.batch_tokens for phase in phases),
    )
    count = min(max(int(fitting), 1), _MAX_TEACHERS)
    seconds = (setup.deadline - time.monotonic()) / count
    windows = _take_tokens(setup.cutter, texts, preset.labelled_tokens)
    size = min(preset.labelled_tokens / count / _count_tokens(windows), 1) * len(windows)
    shares = cycle(windows)

    lessons: list[Lesson] = []
    for number in range(1, count + 1):
        name = f"teacher{f' {number} of {count}' if count > 1 else ''}{suffix}"
        seed, began = hash((settings.seed, number)), time.monotonic()
        pretrained = load_pretrained_encoder(plan.teacher)
        profile = setup.heads.profile.model_copy(update={"window": pretrained.max_tokens})
        cutter = SlidingWindowCutter(setup.task, profile, SubwordTokeniser(pretrained.tokenizer))
        own_phases = [
            replace(phase, lessons=[_retokenise(lesson, cutter) for lesson in phase.lessons])
            for phase in phases
        ]
        network = setup.make_network(pretrained, seed)
        loop = TrainingLoop(name, network, setup.checkpoint, seed, is_hurried=False)
        loop.run(own_phases, began + TEACHING_SHARE * seconds)
        teacher = EncoderModel(setup.heads, setup.cutter, partial(_encode, network, cutter))
        if has_failed(teacher):
            log.warning("The %s is left out, as it did poorly on the held-out texts", name)
            continue
        share = [next(shares) for _ in range(max(round(size), 1))]
        deadline = began + (TEACHING_SHARE + LABELLING_SHARE) * seconds
        lessons += _label(teacher, share, f"labelling with the {name}", deadline)
    return lessons


def _take_tokens(
    cutter: SlidingWindowCutter, texts: Sequence[Document], max_tokens: float
) -> list[TokenWindow]:
    """Cut texts into windows until those have `max_tokens`."""
    windows = []
    for window in (window for text in texts for item in cutter.cut(text) for window in item):
        windows.append(window)
        if (max_tokens := max_tokens - len(window.tokens)) <= 0:
            break
    return windows


def _count_tokens(windows: Sequence[TokenWindow]) -> int:
    return sum(len(window.tokens) for window in windows)


def _retokenise(lesson: Lesson, cutter: SlidingWindowCutter) -> Lesson:
    return replace(lesson, window=cutter.retokenise(lesson.window))


def _encode(
    teacher: Network, cutter: SlidingWindowCutter, windows: Sequence[TokenWindow]
) -> EncodedBatch:
    """Encode the student's windows in the teacher's own tokens."""
    return teacher.encode(list(map(cutter.retokenise, windows)))


def _label(
    teacher: EncoderModel, windows: Sequence[TokenWindow], title: str, deadline: float
) -> Iterator[Lesson]:
    """Yield a teacher's lessons about some windows, or about as many as fit before a deadline."""
    batches = list(batch_by_length(windows, _LABELLING_BATCH_TOKENS))
    random.Random(0).shuffle(batches)  # Otherwise the deadline would leave only short ones.
    with hooks.load_display().show_progress(title) as show:
        for done, batch in enumerate(batches, start=1):
            yield from record_lessons(teacher.heads, batch, teacher.encode(batch))
            show(done, len(batches))
            if time.monotonic() > deadline:
                log.info("There was time to label %d of %d batches", done, len(batches))
                return
