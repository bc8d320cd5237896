"""How a caller follows a job's work."""


class Observer:
    """Receives a job's progress. This one does nothing, so a subclass overrides only what it needs."""

    def stage(self, role: str, activity: str, *, total_is_final: bool = True) -> None:
        """What a role is doing, such as "Reading papers", and whether its total may still grow."""

    def progress(self, role: str, done: int, total: int) -> None:
        """How many of a role's tasks have finished or failed."""

    def loading(self, role: str, node: str) -> None:
        """An actor for this role is starting. `node` is empty unless there are several."""

    def notice(self, message: str) -> None:
        """A sentence that the user should see."""
