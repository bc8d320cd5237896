"""What runs inside a Ray actor: it loads its role's worker, and then runs batches."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from predcouncil.actors.session import prepare_process
from predcouncil.errors import CrashError, InputError, MemberError, StallError, UnitError
from predcouncil.store.database import Fault

if TYPE_CHECKING:
    from predcouncil.actors.roles import AnyRole


class RoleActor:
    def __init__(self, name: str, *, has_gpu: bool = False) -> None:
        self._name = name
        if not has_gpu:
            # Ray leaves every card visible to an actor that reserved none.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        # Before `load`, whose argument may import libraries that read these settings once.
        prepare_process()
        # Actors share cores, so a thread that waits for its team must soon stop spinning.
        os.environ.setdefault("GOMP_SPINCOUNT", "5000")

    def __repr__(self) -> str:
        """Ray's logs and dashboard show it, and so tell one member's Scorer from another's."""
        return f"{type(self).__name__}({self._name})"

    def load(self, role: "AnyRole") -> Fault | None:
        try:
            self._worker = role.load()
        except Exception as error:  # noqa: BLE001 (the job names the cause, and its other roles go on)
            return fault_of(error)
        return None

    def run(self, payload: Any, items: Sequence[Any], threads: int) -> list[Any]:
        """A result or a fault for each item. One bad item does not fail the others."""
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)
        try:
            return list(self._worker(payload, items))
        except (CrashError, MemberError, StallError):
            raise
        except Exception as error:
            # After such an error CUDA refuses every later call of this process.
            if torch and isinstance(error, torch.AcceleratorError):
                raise CrashError(str(error).partition("\n")[0]) from error
            if len(items) == 1:
                return [fault_of(error)]
        return [outcome for item in items for outcome in self.run(payload, [item], threads)]


def fault_of(error: BaseException) -> Fault:
    if isinstance(error, UnitError | InputError | CrashError):
        return Fault(str(error), lasting=isinstance(error, UnitError))
    return Fault(f"{type(error).__name__}: {error}", lasting=False)
