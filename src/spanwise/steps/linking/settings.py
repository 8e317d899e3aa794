"""The settings that say what mentions are linked to."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.fields import leaf_fields
from spanwise.core.settings import DocumentSource, FilePath, Flag, Settings, explain_error
from spanwise.core.task import Task


class LinkingSettings(Settings):
    heading = "Linking"

    vocabulary: Annotated[dict[str, tuple[FilePath, ...]], Flag("FIELD=FILE")] = Field(
        default_factory=dict
    )
    """Link a field to the concepts in these files, in place of those that the task names."""
    synonyms: Annotated[tuple[DocumentSource, ...], Flag("FILE")] = ()
    """Learn further names from labelled texts, or obey a table of name and id."""

    @field_validator("vocabulary", mode="before")
    @classmethod
    def _accept_one_file(cls, vocabularies: Any) -> Any:
        if not isinstance(vocabularies, Mapping):
            raise ValueError('give a vocabulary for each field, as in {"drug": "drugs.tsv"}')
        return {
            path: [files] if _is_file_path(files) else files for path, files in vocabularies.items()
        }

    @field_validator("synonyms", mode="before")
    @classmethod
    def _accept_one_source(cls, synonyms: Any) -> Any:
        """Wrap a lone source of synonyms, such as a path or a list of documents, in a list."""
        is_several = isinstance(synonyms, list | tuple) and not any(map(_is_document, synonyms))
        return synonyms if is_several else [synonyms]

    def apply_to(self, task: Task) -> Task:
        """Return a task whose fields use the entity linking vocabularies in these settings."""
        fields = dict(leaf_fields(task.all_fields))
        linkable = [path for path, f in fields.items() if f.kind == "mention" and not f.value]
        if unknown := [path for path in self.vocabulary if path not in linkable]:
            remedy = suggest_spelling(unknown[0], linkable) if linkable else "the task has none"
            raise UsageError(f"--vocabulary: no mention '{unknown[0]}' can be linked; {remedy}")
        if self.vocabulary:
            absolute = {
                path: [str(file.absolute()) for file in files]
                for path, files in self.vocabulary.items()
            }
            try:
                stated = task.with_vocabularies(absolute).to_dict()
                task = Task.model_validate(stated).with_pydantic_model(task.pydantic_model)
            except ValidationError as error:
                raise UsageError(f"the task: {explain_error(error)}") from None
        if self.synonyms and not task.linked_fields:
            raise UsageError("synonyms add to a vocabulary; name one with --vocabulary FIELD=FILE")
        return task


def _is_file_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_document(value: object) -> bool:
    return isinstance(value, Mapping | Document)
