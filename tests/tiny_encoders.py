"""Builds randomly initialized encoders that are small enough to fine-tune in a test."""

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

_PRE_TOKENIZERS = {"xlm-roberta": pre_tokenizers.Metaspace, "roberta": pre_tokenizers.ByteLevel}


def create_tiny_encoder(model_type, texts, directory, positions=402, **config_overrides):
    """Save an encoder to `directory`. Its BPE is trained on `texts`, so subwords cross Chinese word boundaries."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = _PRE_TOKENIZERS.get(model_type, pre_tokenizers.BertPreTokenizer)()
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.BpeTrainer(vocab_size=1500, special_tokens=special_tokens, show_progress=False)
    tokenizer.train_from_iterator([text.lower() for text in texts], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(directory)
    config = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config |= {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": positions, "pad_token_id": 1}
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model(model_type, **config | config_overrides)).save_pretrained(directory)
    return directory
