"""Question answering over a small knowledge graph: parse the question, link the entity, then look up the fact.

The scholars are fictional, and the model is trained on the synthetic reconstruction of CSLQ.

    msim train cslq --out models/cslq
    python examples/scholar_qa.py models/cslq "what is Ines Quillfeather's job title?"
"""

import sys

from modeling_msim import Parser

SCHOLARS = {
    "Ines Quillfeather": {"job": "professor", "year": "2003", "interest": ["graph drawing", "type systems"]},
    "Lanqiu Shangguan": {"job": "lecturer", "year": "2016", "Chinesename": "上官兰秋", "interest": ["type systems"]},
}
TOPICS = {
    "graph drawing": "laying out nodes and edges so that people can read them",
    "type systems": "rules that rule out classes of errors before a program runs",
}
# Node names are gazetteer features for the slot tagger, and their synonyms link a mention to its node.
LOOKUPS = {
    "person": {name: [name.split()[-1]] for name in SCHOLARS},
    "interest": {"graph drawing": ["graph layout"], "type systems": ["typing"]},
}


def query_graph(parser: Parser, question: str) -> str:
    """Return the fact that `question` asks for. The intent selects the relation, and the slot value the node.

    Args:
        parser: A parser for a model trained on CSLQ.
        question: A question about a scholar or a topic.
    """
    prediction = parser.parse(question)
    relation = prediction["intent"]
    nodes = {slot["label"]: slot["value"] for slot in prediction["slots"]}
    if relation == "definite" and (topic := nodes.get("interest")) in TOPICS:
        experts = [name for name, facts in SCHOLARS.items() if topic in facts["interest"]]
        return f"{topic}: {TOPICS[topic]}. Ask {' or '.join(experts)}."
    if fact := SCHOLARS.get(nodes.get("person", ""), {}).get(relation or ""):
        return f"{nodes['person']}: {fact if isinstance(fact, str) else ', '.join(fact)}"
    return "The graph has no answer to that."


if __name__ == "__main__":
    model = Parser.from_pretrained(sys.argv[1], lookups=LOOKUPS)
    for argument in sys.argv[2:]:
        print(query_graph(model, argument))
