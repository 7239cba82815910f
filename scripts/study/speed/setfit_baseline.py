"""SetFit baseline: a sentence encoder fine-tuned contrastively, followed by logistic regression."""

from collections.abc import Sequence
from pathlib import Path

from modeling_msim.records import Example


def train_setfit(encoder: str, examples: Sequence[Example], output_directory: Path) -> None:
    """Train and save SetFit with five positive and five negative pairs per example, instead of its default of all.

    Args:
        encoder: Hub id of the sentence encoder.
        examples: Training examples.
        output_directory: Directory for the model.
    """
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(encoder)
    dataset = Dataset.from_list([{"text": example["text"], "label": example["intent"]} for example in examples])
    trainer_directory = str(output_directory.with_name("trainer"))
    arguments = TrainingArguments(trainer_directory, num_iterations=5, save_strategy="no", report_to="none")
    Trainer(model, arguments, dataset).train()
    model.save_pretrained(output_directory)
