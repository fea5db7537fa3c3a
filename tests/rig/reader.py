"""A tiny reader that has learnt a tiny help centre by heart."""

import json
import re

import filelock

from tests.rig.command import tonewire, write_lines

DOCUMENTS = {
    "returns.md": ("Returns", "You can return shoes within 30 days. A label costs $4.99 for each parcel."),
    "hours.md": ("Hours", "The shop opens at nine <b> & closes at five. It is shut on Sundays."),
    "배송.md": ("배송", "배송비는 3,000원입니다. 제주 지역은 이틀 더 걸립니다."),
}
ANSWERS = {
    "How long do I have to return shoes?": ("returns.md", "within 30 days"),
    "How much is a label for a parcel?": ("returns.md", "$4.99"),
    "Is the shop open on Sundays?": ("hours.md", "shut on Sundays"),
    "When does the shop close?": ("hours.md", "at five"),
    "배송비는 얼마인가요?": ("배송.md", "3,000원"),
}
UNANSWERED = ["Do you sell gift cards?", "Can I pay by cheque?", "매장에서 수선도 되나요?"]
SMALL_TALK = {"hello there": "Hello! How can I help?", "thanks a lot": "You are welcome.", "안녕하세요": "반갑습니다."}
RECIPE = {
    "languages": ("en", "ko"),
    "written_repeats": 0,
    "small_talk_lean": 0,
    "encoder_rate": 0.004,
    "head_rate": 0.004,
}
RECIPE |= {"min_steps": 150, "generator_epochs": 1, "window_tokens": 48, "crop_tokens": 64, "precision": "fp32"}


def write_knowledge(folder):
    folder.mkdir(exist_ok=True)
    for name, (heading, text) in DOCUMENTS.items():
        escaped = text.replace("<", "\\<")
        (folder / name).write_text(f"# {heading}\n\n{escaped}\n", encoding="utf-8")
    return folder


def write_lessons(folder):
    """A SQuAD file that asks every question of every passage, and chat pairs."""
    paragraphs = []
    for name, (heading, text) in DOCUMENTS.items():
        found = {question: [{"text": words}] for question, (file, words) in ANSWERS.items() if file == name}
        qas = [{"question": question, "answers": found.get(question, [])} for question in [*ANSWERS, *UNANSWERED]]
        paragraphs.append({"heading": heading, "context": text, "qas": qas})
    (squad := folder / "squad.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    chats = [{"text": text, "reply": reply} for text, reply in SMALL_TALK.items()]
    return [squad, write_lines(folder / "chat.jsonl", chats * 4)]


def write_encoder(folder, kind="Bert", head="", **sizes):
    import torch
    import transformers
    from tokenizers import BertWordPieceTokenizer

    learnt = BertWordPieceTokenizer(strip_accents=False)
    texts = [*(" ".join(document) for document in DOCUMENTS.values()), *ANSWERS, *UNANSWERED, *SMALL_TALK]
    inner = sorted({f"##{letter}" for letter in re.findall(r"\B\w", " ".join(texts).lower())})
    first = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *inner]  # Or hash order numbers them, and so breaks ties.
    learnt.train_from_iterator(texts, min_frequency=1, show_progress=False, special_tokens=first)
    words = {word: number for number, word in enumerate(sorted(learnt.get_vocab()))}  # Its own order is not seeded.
    whole = BertWordPieceTokenizer(words, strip_accents=False)._tokenizer
    transformers.PreTrainedTokenizerFast(tokenizer_object=whole).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = sizes or {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 64}
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(words), **sizes)
    getattr(transformers, f"AutoModel{head}").from_config(config).save_pretrained(folder)
    return str(folder)


def tiny_reader(shared):
    """Trained once for all the processes that share the folder."""
    with filelock.FileLock(shared / "reader.lock"):
        if not (out := shared / "readers" / "en-ko").exists():
            result = train(shared, "--data-dir", shared, "--encoder", write_encoder(shared / "reader-encoder"))
            assert result.returncode == 0, result.stderr
    return out


def train(folder, *options, **choices):
    """By the command, on every lesson."""
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in (RECIPE | choices).items())
    (recipe := folder / "reader.toml").write_text("".join(lines))
    unseen = write_lines(folder / "unseen.jsonl", [{"text": "bye", "kind": "small talk"}])
    return tonewire("train", "--replies", *write_lessons(folder), "--recipe", recipe, "--validation", unseen, *options)
