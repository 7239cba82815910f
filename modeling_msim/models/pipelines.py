"""The `intent-slot`, `text-classification` and `token-classification` pipelines."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from dataclasses import asdict, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from torch.utils.data import Dataset
from transformers import AutoModel, Pipeline, PreTrainedModel
from transformers.pipelines import PIPELINE_REGISTRY

from ..decoding.batching import SORT_WINDOW_SIZE
from ..decoding.context import DialogueContext
from ..decoding.decisions import NEGATED
from ..decoding.predictor import Predictor
from ..records import MAX_CHARACTERS, Prediction, Slot, get_text
from .processing_msim import MsimProcessor
from .saving import SaveMixin

Options = dict[str, Any]
PipelineInput = str | Mapping[str, object]

_CONTEXT_OPTIONS = ("now", "expect", "intents")
_OVERRIDE_OPTIONS = ("threshold", "lookups", "schema")


class IntentSlotPipeline(SaveMixin, Pipeline):
    """Returns a `Prediction` for each input, which is a text or a mapping with the key "text".

    A list or a `datasets.Dataset` returns a list; a generator or a torch dataset returns an iterator. Inputs are
    sorted by length into batches of at most `batch_size`.

    The constructor and each call accept the options of `Parser.parse`: `threshold`, `lookups`, `schema`, `now`,
    `expect` and `intents`. Pass large `lookups` to the constructor, which indexes them once.
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def __init__(self, model: PreTrainedModel, processor: MsimProcessor, **kwargs: Any) -> None:
        """Build the predictor, and put `model` in evaluation mode.

        Args:
            model: A trained `IntentSlotModel`.
            processor: The processor that `model` was trained with.
            **kwargs: The arguments of `Pipeline`, and the default options of each call.
        """
        super().__init__(model, processor=processor, **kwargs)
        predictor = self.model.eval().build_predictor(processor.featurizer)
        self.predictor: Predictor = predictor.with_overrides(**self._forward_params)

    def _sanitize_parameters(self, **options: object) -> tuple[Options, Options, Options]:
        context_options = {name: options.pop(name) for name in _CONTEXT_OPTIONS if name in options}
        overrides = {name: options.pop(name) for name in _OVERRIDE_OPTIONS if name in options}
        postprocess_options = self._pop_postprocess_options(options)
        if options:
            raise ValueError(
                f"{type(self).__name__} does not support the options: {', '.join(options)}. It accepts untruncated "
                f"plain text of up to {MAX_CHARACTERS:,} characters."
            )
        return context_options, overrides, postprocess_options

    def _pop_postprocess_options(self, options: Options) -> Options:
        """Remove the options of `postprocess` from `options` and return them."""
        if options.pop("aggregation_strategy", None) == "none":  # other values are accepted for compatibility
            raise ValueError(f'aggregation_strategy="none" is not supported: {type(self).__name__} returns only spans.')
        return {}

    def __call__(
        self,
        inputs: PipelineInput | Iterable[PipelineInput],
        batch_size: int | None = None,
        num_workers: int | None = None,
        **options: object,
    ) -> Any:
        """Return the output for one input, or the outputs for an iterable of inputs.

        Args:
            inputs: A text, a mapping with the key "text", or an iterable of those.
            batch_size: The maximum number of texts in a forward pass.
            num_workers: Ignored.
            **options: Override the constructor's options for this call.
        """
        context_options, overrides, postprocess_options = self._sanitize_parameters(**options)
        predictor = self.predictor.with_overrides(**overrides)
        context = DialogueContext.from_names(predictor.featurizer, **self._preprocess_params | context_options)
        items = [inputs] if isinstance(inputs, str | Mapping) else inputs
        predictions = self._forward(items, predictor, context, batch_size or self._batch_size or SORT_WINDOW_SIZE)
        postprocess_options = self._postprocess_params | postprocess_options
        outputs = (self.postprocess(prediction, **postprocess_options) for prediction in predictions)
        if items is not inputs:
            return next(outputs)
        return list(outputs) if isinstance(inputs, Sized) and not isinstance(inputs, Dataset) else outputs

    def preprocess(self, item: PipelineInput) -> str:
        return get_text(item)

    def _forward(
        self, inputs: Iterable[PipelineInput], predictor: Predictor, context: DialogueContext, batch_size: int
    ) -> Iterator[Prediction]:
        texts = map(self.preprocess, inputs)
        while window := list(islice(texts, SORT_WINDOW_SIZE)):
            yield from predictor(window, context, batch_size)

    def postprocess(self, prediction: Prediction) -> object:
        return prediction

    def write_files(self, directory: Path, *args: object, **kwargs: object) -> None:
        """Write the model and the processor, with the constructor's `threshold`, `lookups` and `schema`.

        Args:
            directory: An existing output directory.
            *args: Passed to the model's `save_pretrained`.
            **kwargs: Passed to the model's `save_pretrained`.
        """
        self.model.config.calibration = asdict(self.predictor.calibration)
        type(self.processor)(self.predictor.featurizer).save_pretrained(directory)
        self.model.save_pretrained(directory, *args, **kwargs)


class IntentClassificationPipeline(IntentSlotPipeline):
    """Returns intents in the format of the stock `text-classification` pipeline, and accepts its `top_k`.

    For a rejected text the first entry has the label None, the score 1 and a `reason`, and the ranking follows.
    """

    def _pop_postprocess_options(self, options: Options) -> Options:
        postprocess_options = super()._pop_postprocess_options(options)
        if "top_k" in options:
            top_k = options.pop("top_k")
            if top_k is not None and (not isinstance(top_k, int) or top_k < 1):
                raise ValueError(f"top_k must be a positive integer or None, got {top_k!r}.")
            postprocess_options["top_k"] = top_k
        return postprocess_options

    def __call__(self, inputs: PipelineInput | Iterable[PipelineInput], *args: Any, **options: Any) -> Any:
        """Classify `inputs`.

        Args:
            inputs: A text, a mapping with the key "text", or an iterable of them.
            *args: Passed to `IntentSlotPipeline`.
            **options: `top_k`, and the options of `IntentSlotPipeline`.

        Raises:
            ValueError: If the model has no intents.
        """
        if not self.predictor.featurizer.intents:
            raise ValueError("text-classification requires a model with intents, but config.intents is empty.")
        outputs = super().__call__(inputs, *args, **options)
        # As in the stock pipeline, a single text gets an outer list unless this call passes `top_k`.
        return [outputs] if isinstance(inputs, str) and "top_k" not in options else outputs

    def _forward(
        self, inputs: Iterable[PipelineInput], predictor: Predictor, context: DialogueContext, batch_size: int
    ) -> Iterator[Prediction]:
        """Yield predictions for `inputs` that rank all allowed intents. `config.top_k` would also affect rejection."""
        ranker = replace(predictor.intent_ranker, top_k=len(predictor.featurizer.intents))
        texts = map(self.preprocess, inputs)
        while window := list(islice(texts, batch_size)):
            for trace in predictor.trace(window, context):
                prediction = trace.prediction
                decision = next(
                    (item for item in trace.segments if item.ranking.entries == prediction["ranking"]), None
                )
                if decision and not decision.answered_slot:  # a bare answer is ranked among its slot's intents only
                    prediction["ranking"] = ranker(decision.output, context.intents).entries
                yield prediction

    def postprocess(self, prediction: Prediction, **options: int | None) -> object:
        """Return the top intent, or a list of intents if `options` has `top_k`.

        Args:
            prediction: The prediction for one text.
            **options: `top_k`, the maximum number of entries; None for all.
        """
        entries: list[Mapping[str, object]] = [*prediction["ranking"]]
        if prediction["intent"] is None:
            details = {key: value for key, value in prediction.items() if key in ("reason", "error")}
            entries.insert(0, {"label": None, "score": 1.0, **details})
        return entries[: options["top_k"]] if "top_k" in options else entries[0]


class SlotTaggingPipeline(IntentSlotPipeline):
    """Returns entities in the format of the stock `token-classification` pipeline, each with its request's intent.

    An excluded slot, or a slot of a negated request, has the `entity_group` "excluded:LABEL" and `excluded` set.
    `ignore_labels` accepts both forms. An invalid text returns one empty entity with the key "error".
    """

    def _pop_postprocess_options(self, options: Options) -> Options:
        postprocess_options = super()._pop_postprocess_options(options)
        if (labels := options.pop("ignore_labels", None)) is not None:
            postprocess_options["ignore_labels"] = [labels] if isinstance(labels, str) else list(labels)
        return postprocess_options

    def postprocess(self, prediction: Prediction, ignore_labels: Collection[str] = ()) -> list[dict[str, object]]:
        """Return the slots and exclusions of `prediction` as entities.

        Args:
            prediction: The prediction for one text.
            ignore_labels: The slot labels to omit.
        """
        if "error" in prediction:
            empty_entity = {"entity_group": None, "score": 0.0, "word": "", "start": 0, "end": 0, "intent": None}
            return [{**empty_entity, "error": prediction["error"]}]
        entities = [
            _build_entity(slot, request["intent"], request.get("reason") == NEGATED or slot in prediction["excluded"])
            for request in prediction["requests"]
            for slot in sorted(request["slots"] + request["excluded"], key=itemgetter("start"))
            if slot["label"] not in ignore_labels
        ]
        return [entity for entity in entities if entity["entity_group"] not in ignore_labels]


def _build_entity(slot: Slot, intent: str | None, is_excluded: bool) -> dict[str, object]:
    entity: dict[str, object] = {"entity_group": slot["label"], **slot, "intent": intent}
    del entity["label"]
    if is_excluded:
        entity |= {"entity_group": f"excluded:{slot['label']}", "excluded": True}
    return entity


def register_pipelines() -> None:
    """Register the tasks that Transformers lacks, so that `pipeline` accepts a loaded model and processor for them."""
    pipeline_classes = {
        "intent-slot": IntentSlotPipeline,
        "intent-classification": IntentClassificationPipeline,
        "slot-filling": SlotTaggingPipeline,
    }
    # `register_pipeline` logs a warning for each further copy of the remote code, so the table is updated directly.
    for task, pipeline_class in pipeline_classes.items():
        PIPELINE_REGISTRY.supported_tasks[task] = {"impl": pipeline_class, "pt": (AutoModel,), "type": "text"}
