"""Fixtures: one small bot in the export format of each tool, as file name -> content."""

TEXT = "😀 fly to NYC at noon"  # the emoji is two UTF-16 code units
CITIES = [{"value": "New York", "synonyms": ["New York", "NYC"]}, {"value": "Lima", "synonyms": ["Lima"]}]


def _build_es_phrase(*data):
    return [{"data": list(data), "isTemplate": False}]


def _build_cx_phrase(*parts):
    return {"trainingPhrases": [{"parts": list(parts)}]}


LEX = "Bot/BotLocales/en_US/"
EXPORTS = {
    "dialogflow_es": {
        "agent.json": {"language": "en"},
        "intents/test.json": {"name": "book"},
        "intents/test_usersays_en.json": _build_es_phrase(
            {"text": "😀 fly", "meta": "@sys.ignore"},
            {"text": " to "},
            {"text": "NYC", "alias": "city", "meta": "@place"},
            {"text": " at "},
            {"text": "noon", "alias": "when", "meta": "@sys.date-time"},
        ),
        "intents/test_usersays_de.json": _build_es_phrase({"text": "flieg"}),
        "intents/z.json": {"name": "Fallback", "fallbackIntent": True},
        "intents/z_usersays_zh-cn.json": _build_es_phrase({"text": "讲个笑话"}),
        "intents/off.json": {"name": "off", "priority": -1},
        "intents/off_usersays_en.json": _build_es_phrase({"text": "never"}),
        "entities/place.json": {"name": "place", "automatedExpansion": False},
        "entities/place_entries_en.json": CITIES,
        "entities/place_entries_de.json": [{"value": "Köln"}],
    },
    "dialogflow_cx": {
        "agent.json": {"defaultLanguageCode": "en"},
        "intents/a/a.json": {
            "displayName": "book",
            "parameters": [{"id": "city", "entityType": "@place"}, {"id": "when", "entityType": "@sys.date-time"}],
        },
        "intents/a/trainingPhrases/en.json": _build_cx_phrase(
            {"text": "😀 fly to "},
            {"text": "NYC", "parameterId": "city"},
            {"text": " at "},
            {"text": "noon", "parameterId": "when"},
        ),
        "intents/a/trainingPhrases/de.json": _build_cx_phrase({"text": "flieg"}),
        "intents/z/z.json": {"displayName": "Default Negative Intent", "isFallback": True},
        "intents/z/trainingPhrases/zh-cn.json": _build_cx_phrase({"text": "讲个笑话"}),
        "entityTypes/place/place.json": {"displayName": "place", "kind": "KIND_MAP"},
        "entityTypes/place/entities/en.json": {"entities": CITIES},
        "flows/Start/Start.json": {"text": "not an example"},
    },
    "luis": {
        "app.json": {
            "luis_schema_version": "7.0.0",
            "entities": [
                {
                    "name": "trip",
                    "children": [
                        {"name": "city", "features": [{"modelName": "place", "isRequired": True}]},
                        {"name": "when", "instanceOf": "datetimeV2"},
                    ],
                }
            ],
            "closedLists": [
                {"name": "place", "subLists": [{"canonicalForm": c["value"], "list": c["synonyms"]} for c in CITIES]}
            ],
            "prebuiltEntities": [{"name": "datetimeV2"}],
            "utterances": [
                {
                    "text": TEXT,
                    "intent": "book",
                    "entities": [
                        {
                            **{"entity": "trip", "startPos": 7, "endPos": 20},
                            "children": [
                                {"entity": "city", "startPos": 10, "endPos": 12},
                                {"entity": "when", "startPos": 17, "endPos": 20},
                            ],
                        }
                    ],
                },
                {"text": "讲个笑话", "intent": "None", "entities": []},
            ],
        }
    },
    "lu": {
        "app.lu": "> a comment\n# book\n- 😀 fly {@trip=to {@city = NYC} at {when=noon}}\n[lists](lists/*)\n"
        "@ ml trip\n  - @ place city\n  - @ datetimeV2 when\n@ prebuilt datetimeV2\n## None\n* 讲个笑话\n"
        "# ? a question\n- another\n```markdown\n# no intent\n```\n",
        "lists/a.lu": "@ list place =\n  - New York :\n    - NYC, New York\n$place:Lima=\n[back](../app.lu)\n",
        "de-de/app.lu": "# book\n- flieg\n",
    },
    "clu": {
        "project.json": {
            "projectFileVersion": "2023-04-01",
            "stringIndexType": "Utf16CodeUnit",
            "metadata": {"language": "en-us"},
            "assets": {
                "entities": [
                    {
                        "category": "city",
                        "requiredComponents": ["list"],
                        "list": {
                            "sublists": [
                                {"listKey": c["value"], "synonyms": [{"language": "en-us", "values": c["synonyms"]}]}
                                for c in CITIES
                            ]
                        },
                    },
                    {"category": "when", "prebuilts": [{"category": "DateTime"}]},
                ],
                "utterances": [
                    {
                        **{"text": TEXT, "intent": "book", "dataset": "Train"},
                        "entities": [
                            {"category": "city", "offset": 10, "length": 3},
                            {"category": "when", "offset": 17, "length": 4},
                        ],
                    },
                    {"text": "讲个笑话", "intent": "None", "language": "zh-cn"},
                    {"text": "flieg", "intent": "book", "language": "de"},
                    {"text": "go", "intent": "book", "dataset": "Test"},
                ],
            },
        }
    },
    "wit": {
        "app.json": {"version": 20200513},
        "entities/city.json": {
            **{"name": "city", "lookups": ["keywords"]},
            "keywords": [{"keyword": c["value"], "synonyms": c["synonyms"]} for c in CITIES],
        },
        "intents/book.json": {"name": "book"},
        "utterances/utterances-1.json": {
            "utterances": [
                {
                    **{"text": TEXT, "intent": "book", "traits": []},
                    "entities": [
                        {"entity": "city:city", "start": 10, "end": 13, "body": "NYC", "entities": []},
                        {"entity": "wit$datetime:datetime", "start": 17, "end": 21, "body": "noon", "entities": []},
                    ],
                },
                {"text": "讲个笑话", "entities": [], "traits": []},
            ]
        },
    },
}

TEMPLATES = {
    "alexa": {
        "models/en-US.json": {
            "interactionModel": {
                "languageModel": {
                    "intents": [
                        {
                            "name": "book",
                            "slots": [{"name": "city", "type": "place"}, {"name": "when", "type": "AMAZON.DATE"}],
                            "samples": ["fly to {city} {when}", "book a flight"],
                        }
                    ],
                    "types": [{"name": "place", "values": [{"name": city} for city in CITIES]}],
                },
                "dialog": {
                    "intents": [{"slots": [{"type": "place", "validations": [{"type": "hasEntityResolutionMatch"}]}]}]
                },
            }
        },
        "models/de-DE.json": {"languageModel": {"intents": [{"name": "book", "samples": ["flieg"]}]}},
    },
    "lex": {
        "Manifest.json": {"metaData": {"fileFormat": "LexJson"}},
        "Bot/Bot.json": {"name": "Bot"},
        f"{LEX}BotLocale.json": {"identifier": "en_US"},
        f"{LEX}Intents/book/Intent.json": {
            "name": "book",
            "sampleUtterances": [{"utterance": "fly to {city} {when}"}, {"utterance": "book a flight"}],
        },
        f"{LEX}Intents/book/Slots/city/Slot.json": {"name": "city", "slotTypeName": "place"},
        f"{LEX}Intents/book/Slots/when/Slot.json": {"name": "when", "slotTypeName": "AMAZON.Date"},
        f"{LEX}SlotTypes/place/SlotType.json": {
            "name": "place",
            "valueSelectionSetting": {"resolutionStrategy": "TOP_RESOLUTION", "regexFilter": None},
            "slotTypeValues": [
                {"sampleValue": {"value": "New York"}, "synonyms": [{"value": "NYC"}]},
                {"sampleValue": {"value": "Lima"}, "synonyms": None},
            ],
        },
        "Bot/BotLocales/de_DE/Intents/book/Intent.json": {"sampleUtterances": [{"utterance": "flieg"}]},
    },
    "lex_v1": {
        "bot.json": {
            "metadata": {"importType": "LEX"},
            "resource": {
                "locale": "en-US",
                "intents": [
                    {
                        "name": "book",
                        "sampleUtterances": ["fly to {city} {when}", "book a flight"],
                        "slots": [{"name": "city", "slotType": "place"}, {"name": "when", "slotType": "AMAZON.DATE"}],
                    }
                ],
                "slotTypes": [
                    {"name": "place", "valueSelectionStrategy": "TOP_RESOLUTION", "enumerationValues": CITIES}
                ],
            },
        }
    },
    "snips": {
        "a.yaml": "# an intent\n---\ntype: intent\nname: book\nslots:\n- {name: city, entity: place}\nutterances:\n"
        "- fly to [city] [when:snips/date]\n- book a flight\n",
        "b.yaml": "---\ntype: entity\nname: place\nautomatically_extensible: no\nvalues:\n- [New York, NYC]\n---\n"
        "type: entity\nname: place\nautomatically_extensible: false\nvalues: [Lima]\n",
    },
}

# Tools that match list entities without annotations.
LIST_MATCHING_EXPORTS = {
    "watson": {
        "skill.json": {
            "language": "en",
            "intents": [
                {"intent": "book", "examples": [{"text": TEXT, "mentions": [{"entity": "when", "location": [16, 20]}]}]}
            ],
            "entities": [{"entity": "city", "values": CITIES}],
            "counterexamples": [{"text": "讲个笑话"}],
        }
    },
    "nlpjs": {
        "corpus.json": {
            "locale": "en-US",
            "data": [
                {"intent": "book", "utterances": [TEXT], "tests": ["go"]},
                {"intent": "None", "utterances": ["讲个笑话"]},
            ],
            "entities": {"city": {"options": {c["value"]: c["synonyms"] for c in CITIES}}, "code": "/x\\d+/gi"},
        }
    },
}
