"""Compiling a function once: in this process, and on disk where that is possible."""

import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from inspect import getsource
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from numba.core.caching import Cache
from numba.core.compiler_lock import global_compiler_lock
from pytensor import config

from cookbook.gibbs.compiler import elementary, emitting, runtime, sections, variates
from cookbook.gibbs.compiler.source import Source

MODULES = elementary, emitting, runtime, sections, variates  # which shape the code, beside its text
RUNTIME = sha256("".join(map(getsource, MODULES)).encode())
CALLER = "def part(table, done, thin, sweeps): return body(table, done, thin, sweeps)"
# Numba never unloads machine code, so loading the same function again would only leak memory.
LOADED: dict[str, Any] = {}

# PyTensor's Numba back end cannot be imported without a folder, which a user with no home lacks.
try:
    (config.base_compiledir / "numba").mkdir(parents=True, exist_ok=True)
except OSError:
    SCRATCH = TemporaryDirectory()
    config._config_var_dict["base_compiledir"].val = Path(SCRATCH.name)


def jitted(text: str, source: Source) -> Any:
    """The compiled function of a part."""
    from pytensor.link.numba.cache import compile_numba_function_src

    keys = [function.cache_key or id(function.jitted) for function in source.functions.values()]
    key = sha256(f"{text}{keys}{RUNTIME.hexdigest()}".encode()).hexdigest()
    with global_compiler_lock:
        if key not in LOADED:
            namespace = vars(builtins) | vars(runtime) | vars(variates) | vars(elementary)
            namespace |= source.readers
            namespace |= {name: function.jitted for name, function in source.functions.items()}
            function = compile_numba_function_src(
                CALLER, "part", {"body": emitting.emitted(text, namespace)}, cache_key=key
            )
            dispatcher = runtime.entry(function)
            if all(function.cache_key for function in source.functions.values()):
                runtime.cached(dispatcher)
            LOADED[key] = compiled(dispatcher, runtime.PART)
        return LOADED[key]


def compiled(dispatcher: Any, signature: Any) -> Callable[..., int]:
    with global_compiler_lock, cache_faults_forgiven():
        dispatcher.compile(signature)
    return dispatcher


def address_of(dispatcher: Any) -> int:
    (result,) = dispatcher.overloads.values()
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@contextmanager
def cache_faults_forgiven() -> Iterator[None]:
    """Have Numba compile again where a cached file is damaged, and go on if it cannot write one.

    This covers PyTensor's functions too, which are loaded while a part that calls them compiles.
    """
    load, save = Cache.load_overload, Cache.save_overload

    def load_or_discard(cache: Cache, *arguments: Any) -> Any:
        try:
            return load(cache, *arguments)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                cache.flush()
            return None

    def save_if_possible(cache: Cache, *arguments: Any) -> None:
        with suppress(Exception):  # saving reads the index, which may be damaged and read-only
            save(cache, *arguments)

    with patch.multiple(Cache, load_overload=load_or_discard, save_overload=save_if_possible):
        yield
