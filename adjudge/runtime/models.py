"""Turn what a caller passes as `lm` into a DSPy LM."""

from __future__ import annotations

import functools
import os
from typing import Any

import dspy

from adjudge.runtime.errors import InputError
from adjudge.runtime.local.engine import DEFAULT_MODEL, shared_engine

NO_MODEL = "none"
_COMPATIBLE = "adjudge-compatible"
_LOCAL_DEADLINE, _HOSTED_DEADLINE = 120.0, 30.0


def resolve_lm(lm: Any, api_base: str | None = None) -> dspy.BaseLM | None:
    """`lm` is a DSPy LM, `local`, `local:REPO_OR_GGUF`, a DSPy model string, or `none`."""
    if isinstance(setting := getattr(lm, "model_setting", None), ModelSetting) and not api_base:
        return setting.current()
    if not isinstance(lm, str | dspy.BaseLM) or not lm:
        raise InputError(f"lm must be a dspy.LM, a back end or a model's name, such as 'local', not {lm!r}")
    if api_base and (not isinstance(lm, str) or lm == NO_MODEL or lm.partition(":")[0] == "local"):
        raise InputError("api_base needs lm to be the name of a served model, such as 'openai/NAME'")
    if not isinstance(lm, str):
        if isinstance(lm.engine, str):
            _fetch_no_price_lists()
        return lm
    if lm == NO_MODEL:
        return None
    kind, _, name = lm.partition(":")
    if kind == "local":
        return _local_lm(name)
    _fetch_no_price_lists()
    served: dict[str, Any] = {"api_base": api_base} if api_base else {}
    if api_base and lm.startswith("openai/"):
        # Compatible servers speak Chat Completions, and often want no key, though the client does.
        served.update(api_key=os.environ.get("OPENAI_API_KEY") or "unused")
        lm = f"{_compatible_provider()}/{lm.removeprefix('openai/')}"
    if api_base and lm.startswith("typesafe:"):
        served.update(api_key=os.environ.get("TYPESAFE_API_KEY") or "unused")
    return dspy.LM(lm, cache=False, num_retries=0, **served)


@functools.cache
def _compatible_provider() -> str:
    """Under `openai`, DSPy would search its whole price list at every call for a model that is not in it."""
    from dspy.lm15 import AccessPolicy, ModelSupport, OpenAIChatCompat, ProviderDefinition, register_provider

    access = AccessPolicy(
        provider=_COMPATIBLE, base_url="http://localhost/v1"
    )  # Each LM has its own address.
    provider = ProviderDefinition.chat(access, compat=OpenAIChatCompat(max_tokens_field="max_tokens"))
    register_provider(provider, supports=ModelSupport(response_schema=True), replace=True)
    return _COMPATIBLE


def model_name(lm: dspy.BaseLM) -> str:
    """A model's name as it was given, without the folder that it was read from."""
    name = str(lm.model).replace(f"{_COMPATIBLE}/", "openai/", 1)
    return f"local:{name.rpartition('/')[2].removeprefix('local:')}" if name.endswith(".gguf") else name


def _fetch_no_price_lists() -> None:
    """Otherwise DSPy and litellm contact GitHub on their first call."""
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"):
        if not os.environ.get(name):
            os.environ[name] = "True"


@functools.cache
def _local_lm(name: str) -> dspy.BaseLM:
    name = name or DEFAULT_MODEL
    return dspy.BaseLM(f"local:{name}", engine=shared_engine(name), cache=False, num_retries=0)


def is_local(lm: dspy.BaseLM) -> bool:
    return bool(lm.model.startswith("local:"))


def is_built_in(lm: dspy.BaseLM) -> bool:
    """The one model that the shipped programs were measured against."""
    return bool(lm.model == f"local:{DEFAULT_MODEL}")


def default_deadline(lm: dspy.BaseLM) -> float:
    return _LOCAL_DEADLINE if is_local(lm) else _HOSTED_DEADLINE


class ModelSetting:
    """A decision's `lm` argument. Optimizers copy decisions freely, and must not copy a model."""

    def __init__(self, lm: Any = None, api_base: str | None = None) -> None:
        if isinstance(setting := getattr(lm, "model_setting", None), ModelSetting) and not api_base:
            self._named: bool = setting._named
            self._lm: dspy.BaseLM | None = setting._lm
            return
        self._named = lm is not None or api_base is not None
        self._lm = resolve_lm("local" if lm is None else lm, api_base) if self._named else None

    def __deepcopy__(self, memo: dict[int, Any]) -> ModelSetting:
        return self

    def current(self) -> dspy.BaseLM | None:
        """The named model, else the one configured in DSPy, else the local one."""
        return self._lm if self._named else resolve_lm(dspy.settings.lm or "local")
