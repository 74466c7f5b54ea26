"""The files: state, capsules, documents, git checkpoints and the user's folders."""
