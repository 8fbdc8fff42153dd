"""An append-only log of facts about a class, and the marks and files that derive from it."""
