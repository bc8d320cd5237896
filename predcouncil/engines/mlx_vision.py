"""Vision models in mlx-vlm."""

from collections.abc import Sequence

import mlx.core as mx
import mlx_vlm

from predcouncil.engines import hub
from predcouncil.engines.base import Reply, Request
from predcouncil.engines.images import open_image
from predcouncil.engines.limits import answer_each, context_of, require_fit
from predcouncil.engines.mlx_chat import set_precision
from predcouncil.engines.templates import TOKENIZER_OPTIONS, control_pattern, escape_control_tokens
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model


class MlxVisionEngine:
    """Describes images in free text. It cannot be a council member."""

    def __init__(self, model: Model) -> None:
        folder = hub.files(model)
        try:
            self._network, self._processor = mlx_vlm.load(str(folder), lazy=True, **TOKENIZER_OPTIONS)
            set_precision(self._network, model)
        except ValueError as error:
            raise InputError(f"mlx-vlm cannot load {model.model!r}: {error}") from error
        self._control, self._kv_bits = control_pattern(self._processor.tokenizer), model.kv_bits
        self.context = context_of(model, mlx_vlm.utils.load_config(folder, trust_remote_code=False))

    def count_tokens(self, text: str) -> int:
        return len(
            self._processor.tokenizer.encode(
                escape_control_tokens(text, self._control), add_special_tokens=False
            )
        )

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        raise InputError("A model loaded for vision cannot rate: list it under `members` as well.")

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        if any(request.schema is not None for request in requests):
            raise InputError("A model loaded for vision in MLX writes free text only.")
        return answer_each(requests, self._reply)

    def _reply(self, request: Request) -> Reply:
        require_fit(self.count_tokens(request.prompt), request.max_tokens, self.context)
        images = [] if request.image is None else [open_image(request.image)]
        prompt = mlx_vlm.apply_chat_template(
            self._processor,
            self._network.config,
            escape_control_tokens(request.prompt, self._control),
            num_images=len(images),
            enable_thinking=False,
        )
        mx.random.seed(request.sampling.seed)
        result = mlx_vlm.generate(
            self._network,
            self._processor,
            prompt,
            images,
            max_tokens=request.max_tokens,
            kv_bits=self._kv_bits,
            **request.sampling.model_dump(exclude={"seed"}),
        )
        mx.clear_cache()
        # Only now is it known how many tokens the image took.
        require_fit(result.prompt_tokens, result.generation_tokens, self.context)
        return Reply(result.text.strip(), finished=result.finish_reason != "length")
