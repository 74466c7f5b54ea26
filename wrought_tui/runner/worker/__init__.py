"""The process that owns one task, from its worktree until its loop rests."""
