"""upload a model to the Hugging Face Hub"""

from argparse import ArgumentParser

from .common import MODEL_HELP, write_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("repo", metavar="REPO", help="the repo's id, or team/name@branch; a new repo is private")
    parser.add_argument("--public", action="store_true", help="allow a public repo, which exposes words of your data")


def run_command(model: str, repo: str, public: bool) -> None:
    """Upload a checkpoint to the Hub, and print its URL.

    Args:
        model: The checkpoint directory.
        repo: The Hub id of the target repository.
        public: Whether to create a public repository.
    """
    from ..inference.publishing import push

    write_text(push(model, repo, public=public) + "\n")
