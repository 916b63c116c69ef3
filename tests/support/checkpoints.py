"""Small checkpoints with random weights, saved by transformers itself."""

import json
import string

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

CHARACTERS = string.ascii_lowercase + string.digits + "?:,'你好怎么修改密码地址"
CONFIGS = {
    "bert": transformers.BertConfig,
    "roberta": transformers.RobertaConfig,
    "xlm-roberta": transformers.XLMRobertaConfig,
}
POSITIONS = 40


def make_checkpoint(folder, family="bert", labels=0, seed=0, noise=0.1, **settings):
    """An encoder, or with `labels` a classifier. Returns the transformers model and tokenizer."""
    tokenizer = _tokenizer(family)
    config = CONFIGS[family](
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=96,
        max_position_embeddings=POSITIONS,
        type_vocab_size=2 if family == "bert" else 1,
        pad_token_id=1,
        num_labels=labels or 2,
        **settings,
    )
    kind = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel
    torch.manual_seed(seed)
    model = kind.from_config(config).eval().requires_grad_(False)
    for parameter in model.parameters():  # biases start at zero, which would hide mistakes
        parameter += noise * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model, tokenizer


def add_sentence_settings(folder, pooling, prompts=None, more_modules=()):
    steps = ["Transformer", "Pooling", *more_modules]
    modules = [{"type": f"sentence_transformers.models.{step}", "path": step} for step in steps]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "Pooling").mkdir()
    (folder / "Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))


def reference_inputs(tokenizer, *texts):
    encoding = tokenizer.encode(*texts)
    return {
        "input_ids": torch.tensor([encoding.ids]),
        "token_type_ids": torch.tensor([encoding.type_ids]),
    }


def _tokenizer(family):
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *CHARACTERS, *(f"##{c}" for c in CHARACTERS)]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.add_special_tokens(pieces[:4])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    layout = processors.BertProcessing if family == "bert" else processors.RobertaProcessing
    tokenizer.post_processor = layout(("[SEP]", 2), ("[CLS]", 0))
    return tokenizer
