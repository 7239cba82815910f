import pytest
from helpers import build_example

from modeling_msim import Parser, train

SHOP = [
    *(build_example(text.format(f"[order:ORD-{number}]"), "track") for text, number in [
        ("track {}", 120034), ("where is my order {}", 558812), ("has {} shipped yet", 903311),
        ("status of {} please", 274465),
    ]),
    *(build_example(text.format(f"[card:{card}]", f"[amount:{amount}]"), "pay") for text, card, amount in [
        ("pay {1} with my {0}", "visa", "$20"), ("charge {1} to the {0}", "mastercard", "35 dollars"),
        ("use my {0} for {1}", "amex", "$7.50"), ("put {1} on {0}", "visa", "100"), ("用{0}付{1}", "银联", "50元"),
        ("用{0}转{1}", "银联", "两百块"),
    ]),
    *(build_example(text.format(f"[size:{size}]", f"[topping:{topping}]"), "order") for text, size, topping in [
        ("I want a {} pizza with {}", "large", "ham"), ("one {} pizza with {} please", "small", "olives"),
        ("get me a {} {} pizza", "large", "cheese"),
    ]),
    *(build_example(text, "unsubscribe") for text in ("stop sending me emails", "don't email me again")),
    build_example("no more emails please", "unsubscribe"),
    *(build_example(text, "cancel") for text in ("cancel my order", "please cancel the order")),
    build_example("I don't want this order", "cancel"),
    *(build_example(text, "yes") for text in ("yes", "sure", "对", "对的", "是的")),
    *(build_example(text, "no") for text in ("no", "nope", "不", "不是", "不行")),
]  # fmt: skip
SCHEMA = {"order": {"pattern": r"^ORD-\d{6}$"}, "card": {"closed": True}}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The `parse` method of a model with a schema and with intents whose examples are negative."""
    directory = tmp_path_factory.mktemp("shop")
    train(SHOP, directory, vectors="none", schema=SCHEMA, lookups={"size": ["small", "medium", "large"]})
    return Parser.from_pretrained(directory).parse
