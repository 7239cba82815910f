#!/usr/bin/env bash
# Installs the package, trains on the bundled examples (model-written), and predicts unseen utterances.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
python -m pip install --quiet --editable .

msim train examples/assistant.csv --out models/quickstart --overwrite
msim predict models/quickstart \
    "will it rain in Lisbon on Friday?" "wake me up at 6 am tomorrow" "订一张明天从成都到上海的票" "别关灯" \
    "turn off the light and play some jazz" "asdf qwer zxcv"
