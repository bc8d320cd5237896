"""vLLM, the runtime for CUDA."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from scipy.special import softmax

from predcouncil.engines import hub
from predcouncil.engines.base import Engine, Reply, Request
from predcouncil.engines.images import open_image
from predcouncil.engines.labels import LabelCheck
from predcouncil.engines.limits import answer_each, configured_context
from predcouncil.engines.registry import importing
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.engines.vllm_log import ErrorLog
from predcouncil.engines.vllm_memory import loaded_bytes, memory_options
from predcouncil.errors import CrashError, MemberError, UnitError
from predcouncil.schemas.council import Model

INSTALL = 'pip install ".[cuda]"'

_NO_REPORTS = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}
# A model never spans machines. Left to itself, vLLM finds its address by way of a public DNS server.
_LOOPBACK = {"VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
_UNEXPLAINED = "it crashed or was killed, most often for lack of memory"


def load(model: Model, *, vision: bool) -> Engine:
    os.environ.update(_NO_REPORTS | _LOOPBACK)
    log = ErrorLog()
    with importing("vllm", INSTALL):
        import vllm
        from vllm.platforms import current_platform
    from transformers import PreTrainedConfig

    folder = hub.files(model)
    config = PreTrainedConfig.get_config_dict(folder)[0]
    weights = loaded_bytes(model, config, hub.weight_bytes(model))
    memory = memory_options(model, weights, current_platform.get_device_total_memory(), vision=vision)
    try:
        llm = vllm.LLM(
            str(folder),
            trust_remote_code=False,
            # Mistral's repositories also describe a format of their own, whose weights are not fetched.
            tokenizer_mode="hf",
            config_format="hf",
            dtype=model.precision,
            # -1 asks for the longest context that the memory holds.
            max_model_len=min(model.context, configured_context(config) or model.context)
            if model.context
            else -1,
            tensor_parallel_size=model.gpus,
            distributed_executor_backend="mp" if model.gpus > 1 else None,
            enable_prefix_caching=True,
            language_model_only=not vision,
            # Otherwise memory is set aside for the largest video that the model takes.
            limit_mm_per_prompt={"image": int(vision), "video": 0},
            structured_outputs_config={"backend": "guidance", "disable_any_whitespace": True},
            # Compiling for a CPU takes longer than it saves.
            enforce_eager=current_platform.is_cpu(),
            **memory,
        )
    except Exception as error:  # vLLM's own errors have no common class.
        said = _UNEXPLAINED if "root cause above" in str(error) else str(error)
        cause = (log.cause() or said).removesuffix(".")
        raise MemberError(
            f"vLLM cannot start {model.model!r}: {cause}. If memory ran out, raise `memory_gb` or `gpus`, "
            "or lower `context`."
        ) from error
    return VllmEngine(llm, ChatTemplate(load_tokenizer(folder)), log, vision=vision)


class VllmEngine:
    def __init__(self, llm: Any, template: ChatTemplate, log: ErrorLog, *, vision: bool) -> None:
        self._llm, self._template, self._log, self._vision = llm, template, log, vision
        self._check = LabelCheck()
        self._stops = template.stop_ids(None)
        self.context: int = llm.model_config.max_model_len
        template.find_reasoning(self._likeliest_after)

    def count_tokens(self, text: str) -> int:
        return self._template.count_tokens(text)

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        from vllm import SamplingParams

        if not questions:
            return []
        stem, branches = self._template.prompts(prefix, questions, self.context)
        ids = self._template.label_ids(labels)
        params = SamplingParams(max_tokens=1, temperature=0, logprob_token_ids=ids, detokenize=False)
        prompts = [stem + branch for branch in branches]
        # The first goes alone, so that the prefix is in the cache when the others are batched.
        outputs = self._complete(prompts[:1], params) + self._complete(prompts[1:], params)
        logprobs = [[output.logprobs[0][id_].logprob for id_ in ids] for output in outputs]
        if not self._check.passed:
            # vLLM also gives the log-probability of the token that it chose, which is the likeliest.
            [best] = outputs[0].token_ids
            likeliest = self._template.decode([best])
            self._check.observe(prefix, labels, logprobs[0], likeliest, outputs[0].logprobs[0][best].logprob)
        rows: list[list[float]] = softmax(logprobs, axis=1).tolist()
        return rows

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        # Each is checked here, since vLLM refuses a whole batch for one prompt that is too long.
        openings = answer_each(requests, self._open)
        replies = {at: reply for at, reply in enumerate(openings) if isinstance(reply, Reply)}
        prompts = {at: tokens for at, tokens in enumerate(openings) if isinstance(tokens, list)}
        reasonings = dict.fromkeys(prompts, "")
        reasoners = [at for at in prompts if requests[at].reasons]
        outputs = self._complete(
            [prompts[at] for at in reasoners],
            [self._params(requests[at], reasoning=True) for at in reasoners],
        )
        for at, output in zip(reasoners, outputs, strict=True):
            written = self._written(output)
            reasonings[at], closing = self._template.thinking.close(self._template.decode(written))
            prompts[at] += written + self._template.encode(closing)
        outputs = self._complete(list(prompts.values()), [self._params(requests[at]) for at in prompts])
        for at, output in zip(prompts, outputs, strict=True):
            replies[at] = self._reply(output, reasonings[at])
        return [replies[at] for at in range(len(requests))]

    def _open(self, request: Request) -> list[int] | Reply:
        """A prompt for the batch. A request with an image, which only vLLM can count, is answered here."""
        from vllm.exceptions import VLLMValidationError

        if request.image is None or not self._vision:
            return self._template.opening(request, self.context)
        content = [
            {"type": "image_pil", "image_pil": open_image(request.image)},
            {"type": "text", "text": self._template.as_text(request.prompt)},
        ]
        try:
            with self._running():
                [result] = self._llm.chat(
                    [{"role": "user", "content": content}],
                    self._params(request),
                    use_tqdm=False,
                    chat_template_kwargs={"enable_thinking": False},
                )
        except (VLLMValidationError, ValueError) as error:
            raise UnitError(f"vLLM refused the prompt: {error}") from error
        return self._reply(result.outputs[0])

    def _params(self, request: Request, *, reasoning: bool = False) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        options = request.sampling.model_dump() | {
            "stop_token_ids": self._stops,
            "max_tokens": request.max_tokens,
        }
        if reasoning:
            ends = self._template.thinking.ends
            options |= {"max_tokens": request.reasoning_tokens, "stop": [ends], "skip_special_tokens": False}
        elif request.schema is not None:
            options["structured_outputs"] = StructuredOutputsParams(json=dict(request.schema))
        return SamplingParams(**options)

    def _complete(self, prompts: list[list[int]], params: Any) -> list[Any]:
        if not prompts:
            return []
        inputs = [{"prompt_token_ids": ids} for ids in prompts]
        with self._running():
            return [result.outputs[0] for result in self._llm.generate(inputs, params, use_tqdm=False)]

    def _likeliest_after(self, tokens: list[int]) -> int:
        from vllm import SamplingParams

        [output] = self._complete([tokens], SamplingParams(max_tokens=1, temperature=0, detokenize=False))
        return int(output.token_ids[0])

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Once its engine has died, vLLM refuses every request, so the actor has to be replaced."""
        from vllm.v1.engine.exceptions import EngineDeadError

        try:
            yield
        except EngineDeadError as error:
            cause = self._log.cause() or _UNEXPLAINED
            raise CrashError(f"vLLM's engine died: {cause}") from error

    def _written(self, output: Any) -> list[int]:
        """The tokens, less the one that ended the turn."""
        tokens = list(output.token_ids)
        stopped = output.finish_reason == "stop" and not isinstance(output.stop_reason, str)
        return tokens[:-1] if stopped and self._template.is_control(tokens[-1]) else tokens

    def _reply(self, output: Any, reasoning: str = "") -> Reply:
        text = self._template.decode(self._written(output)).strip()
        return Reply(text, reasoning, finished=output.finish_reason != "length")
