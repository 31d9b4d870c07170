"""The user's C++ compiler, and the flags with which it builds an operator for the host model."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from ge_plugin.base.errors import ProjectError
from ge_plugin.base.installed import source_root

# CXXFLAGS may override these. -g1 gives a crash its line; some addr2line misname DWARF 5's files.
_DEFAULT_FLAGS = ("-std=gnu++17", "-O1", "-gdwarf-4", "-g1", "-pipe")
DEBUG = "OP_SIM_DEBUG"  # the variable that asks for these flags, and the macro that they define
_DEBUG_FLAGS = ("-O0", "-g3", f"-D{DEBUG}")
# op_sim/guard/hooks.cc has what these call, and what stands in for the wrapped functions.
_GUARD_FLAGS = (
    "-fsanitize-coverage=trace-pc",
    "-fsanitize=bounds",
    "-fno-sanitize-recover=bounds",
    "-fstack-protector-strong",
    "-fno-optimize-sibling-calls",
)
_WRAPPED = ("exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "__stack_chk_fail")
_LINK_FLAGS = ("-shared", "-pthread", "-Wl,--no-undefined,-Bsymbolic,-z,nodelete")
# A program may exit. The guard finds lines by their offset in the file, which needs -pie.
_PROGRAM_FLAGS = ("-pie", "-pthread", "-Wl,--wrap=__stack_chk_fail")
# The compiler reads these itself.
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX")


@dataclass(frozen=True)
class Toolchain:
    """Two that are equal give the same code."""

    compile: tuple[str, ...]  # each a command with its flags
    link: tuple[str, ...]
    link_program: tuple[str, ...]
    is_clang: bool
    identity: str


def settings() -> list[str | None]:
    """What `find_toolchain` takes from the environment, apart from PATH."""
    return [os.environ.get(name) for name in ("CXX", "CXXFLAGS", "LDFLAGS", DEBUG, *_SEARCH_PATHS)]


def debugging() -> bool:
    return os.environ.get(DEBUG, "") not in ("", "0")


def find_toolchain(subject: str = "a kernel") -> Toolchain:
    """`subject` is what an error says that the compiler was wanted for."""
    name, *own_flags = (given := _command("CXX")) or ["c++"]
    if (compiler := _program(name)) is None:
        raise ProjectError(
            f"compiling {subject} needs a C++17 compiler, and {name} is not on PATH; install g++"
            + ", or correct CXX" * bool(given)
        )
    status = Path(compiler).stat()
    identity = repr((status.st_size, status.st_mtime_ns, [*map(os.environ.get, _SEARCH_PATHS)]))
    flags = (*_words("CXXFLAGS"), *(_DEBUG_FLAGS if debugging() else ()))
    return _probe((compiler, *own_flags), flags, tuple(_words("LDFLAGS")), identity)


def preprocessor_flags() -> list[str]:
    """The -I, -D and -U of CXXFLAGS, each as one word."""
    words, kinds = iter(_words("CXXFLAGS")), ("-I", "-D", "-U")
    joined = (word + next(words, "") if word in kinds else word for word in words)
    return [word for word in joined if word.startswith(kinds)]


def launcher() -> list[str]:
    """What goes before a compile command, such as ccache. CMake separates its words with `;`."""
    variable = "CMAKE_CXX_COMPILER_LAUNCHER"
    words = _command(variable, separator=";")
    if not words:
        return []
    if (program := _program(words[0])) is None:
        raise ProjectError(
            f"{variable} names {words[0]}, which is not on PATH; install it, or unset that"
        )
    return [program, *words[1:]]


def environment() -> dict[str, str]:
    sloppiness = [os.environ.get("CCACHE_SLOPPINESS"), "pch_defines,time_macros"]
    return {
        **os.environ,
        "PATH": _search_path(),
        "LC_ALL": "C",
        "CCACHE_SLOPPINESS": ",".join(filter(None, sloppiness)),  # or it skips precompiled headers
        "CCACHE_BASEDIR": "",  # findings name files by their whole paths
    }


def ninja() -> str:
    if found := shutil.which("ninja", path=_search_path()):
        return found
    raise ProjectError("an operator is built with Ninja, which is missing; `pip install ninja`")


def include_flags(*folders: Path) -> list[str]:
    flags = [
        f"-I{folder}" for folder in dict.fromkeys((source_root() / "op_sim/include", *folders))
    ]
    # Older plugins include json.hpp without its folder.
    prefixes = [
        *os.environ.get("CMAKE_PREFIX_PATH", "").split(":"),
        sys.prefix,
        "/usr/local",
        "/usr",
    ]
    libraries = [Path(prefix, "include/nlohmann") for prefix in prefixes if prefix]
    return flags + [f"-idirafter{folder}" for folder in libraries if folder.is_dir()]


@functools.cache
def _probe(
    compiler: tuple[str, ...], flags: tuple[str, ...], link_flags: tuple[str, ...], identity: str
) -> Toolchain:
    command = [*compiler, *_DEFAULT_FLAGS, *flags]
    try:
        result = subprocess.run(
            [*command, "-x", "c++", "-E", "-dM", "-"],
            input="",
            capture_output=True,
            errors="replace",
            env=environment(),
        )
    except OSError as error:
        raise ProjectError(f"cannot start {compiler[0]}: {error.strerror}; check CXX") from error
    versions = dict(re.findall(r"#define (__GNUC__|__clang_major__) (\d+)", result.stdout))
    if result.returncode != 0 or not versions:
        said = result.stderr.strip().partition("\n")[0] or "it is neither GCC nor Clang"
        raise ProjectError(
            f"{shlex.join([*compiler, *flags])} does not work as a C++17 compiler: {said}; "
            "check CXX and CXXFLAGS"
        )
    is_clang = "__clang_major__" in versions
    command += (source_root() / "op_sim/project/operator.flags").read_text().split()
    command += ["-fvisibility=hidden", *_GUARD_FLAGS]
    if is_clang:  # it would drop a read through a null pointer, and so hide the crash
        command.append("-fno-delete-null-pointer-checks")
        command.append("-Wno-invalid-constexpr")  # it misjudges Bfloat16's __builtin_constant_p
    # No loop may be taken to end just because it does nothing. Older compilers never do that.
    if int(versions.get("__clang_major__", 0)) >= 13 or int(versions["__GNUC__"]) >= 10:
        command.append("-fno-finite-loops")
    link = [*compiler, *flags, *link_flags, *_LINK_FLAGS]
    link += [f"-Wl,--wrap={name}" for name in _WRAPPED]
    program = [*compiler, *flags, *link_flags, *_PROGRAM_FLAGS]
    macros = sorted(result.stdout.splitlines())
    return Toolchain(
        tuple(command), tuple(link), tuple(program), is_clang, repr((identity, macros))
    )


def _search_path() -> str:
    """pip's Ninja comes first, and is there whenever this package is."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])


def _words(variable: str, separator: str = " ") -> list[str]:
    text = os.environ.get(variable, "")
    try:
        return shlex.split(text.replace(separator, " "))
    except ValueError as error:
        raise ProjectError(f"{variable} is {text!r}: {error}; write it as for a shell") from error


def _command(variable: str, separator: str = " ") -> list[str]:
    """A program, whose path may hold spaces, or a program with arguments."""
    whole = os.environ.get(variable, "")
    return [whole] if shutil.which(whole) else _words(variable, separator)


def _program(name: str) -> str | None:
    found = shutil.which(name, path=_search_path())
    return found and str(Path(found).absolute())
