"""A stand-in for CANN's compiler, which builds a direct-launch library for the host model.

It takes only the documented options, and wants the libraries that the platform's helpers need.
Each <<<>>> becomes a call of fake_launch.h. FAKE_BISHENG_FAIL makes it refuse as an old CANN does.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

CORE_VERSIONS = {"dav-2201": 220, "dav-3510": 310}
LAUNCH = re.compile(r"(\w+(?:<[\w, ]+>)?)<<<(.*?)>>>\(")


def install(home):
    """Put it where a toolkit has its compiler."""
    from ge_plugin.base.installed import built_file, source_root

    model = [source_root() / "op_sim", built_file("libop_sim.a")]
    command = shlex.join(map(str, [sys.executable, "-I", "-S", __file__, *model]))
    path = Path(home, "tools/ccec_compiler/bin/bisheng")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)


def main(model, archive, *arguments):
    if os.environ.get("FAKE_BISHENG_FAIL"):
        sys.exit("bisheng: error: unsupported option '--npu-arch'")
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("-o", required=True)
    parser.add_argument("--npu-arch", required=True, choices=CORE_VERSIONS)
    parser.add_argument("-O", choices="023")
    for flag in ("-shared", "-fPIC"):
        parser.add_argument(flag, required=True, action="store_true")
    for flag in ("-I", "-L", "-l"):
        parser.add_argument(flag, required=True, action="append")
    options = parser.parse_args(arguments)
    if missing := {"tiling_api", "platform"} - set(options.l):
        sys.exit(f"ld.lld: error: undefined symbols of {sorted(missing)}")
    (asc,) = (path for path in options.sources if path.suffix == ".asc")
    text = LAUNCH.sub(r"stand_in::Launch(\1, \2, ", asc.read_text(encoding="utf-8"))

    command = [os.environ.get("CXX", "c++"), "-std=c++17", "-shared", "-Wall", "-Werror"]
    command += Path(model, "project/operator.flags").read_text().split()
    command += [f"-D__CCE_AICORE__={CORE_VERSIONS[options.npu_arch]}"]
    command += [f"-D__NPU_ARCH__={options.npu_arch.removeprefix('dav-')}"]
    command += [f"-I{model}/{folder}" for folder in ("include", "src", "aclrt/include")]
    command += ["-iquote", asc.parent, "-iquote", Path(__file__).parent, "-o", options.o]
    command += [*(path for path in options.sources if path != asc), "-xc++", "-", "-xnone"]
    command += [archive, "-pthread", "-Wl,--no-undefined,-Bsymbolic"]
    source = f'#include "fake_launch.h"\n#line 1\n{text}'
    sys.exit(subprocess.run(command, input=source.encode(), check=False).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
