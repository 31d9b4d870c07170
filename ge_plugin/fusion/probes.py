"""A model's types at trial sizes, since an operator judges shapes only when they are numbers."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import onnx
from onnx import TypeProto

from ge_plugin.base.symbols import guessed_total, named_dimensions, size_of, symbols_in
from ge_plugin.base.tensors import Dimension, declared_shape
from ge_plugin.graph.description import describe
from ge_plugin.graph.model import Model
from ge_plugin.graph.type_flow import NodeTypes
from ge_plugin.runtime.feeds import Dims, InputShapes, checked_dims, checked_shapes, symbol_sizes

Types = Mapping[str, NodeTypes]

# Sizes that differ, and are not 1, make no broadcast look like an equal shape. The later trials are
# for models that break at those: where two names mean one size, or an image must hold a patch.
_TRIALS = ((3, 5, 7, 11, 13, 17, 19, 23), (3,), (2, 224))


class Probes:
    """Each is worked out when a match first needs it."""

    def __init__(self, model: Model, input_shapes: InputShapes | None, dims: Dims | None) -> None:
        self._model = model
        self._declared = _declared(model.proto.graph)
        self._given = checked_shapes(input_shapes or {}, self._declared)
        self._sizes = symbol_sizes(self._given, self._declared)
        self._sizes |= checked_dims(dims or {}, self._declared)
        self._found: dict[str, Types] = {}

    def __iter__(self) -> Iterator[Types]:
        for trial in _TRIALS:
            shapes = self._shapes(trial)
            if (key := repr(shapes)) not in self._found:
                self._found[key] = describe(self._model, shapes, thorough=False, fold=True).types
            yield self._found[key]

    @property
    def guesses_sizes(self) -> bool:
        return self._shapes(_TRIALS[0]) != self._shapes(_TRIALS[-1])

    def _shapes(self, trial: Sequence[int]) -> dict[str, Sequence[int]]:
        named = named_dimensions(self._declared.values())
        totals = guessed_total({}, self._declared)
        symbols = dict.fromkeys(s for each in named for s in symbols_in(each) if s not in totals)
        numbers = itertools.chain(trial, itertools.repeat(trial[-1]))
        sizes = dict(zip(symbols, numbers, strict=False)) | self._sizes
        sizes |= guessed_total(sizes, self._declared)

        def size(axis: int, dim: Dimension) -> int:
            found = dim if isinstance(dim, int) else dim and size_of(dim, sizes)
            return found if isinstance(found, int) else trial[min(axis, len(trial) - 1)]

        shapes = {
            name: [*itertools.starmap(size, enumerate(shape))]
            for name, shape in self._declared.items()
            if shape is not None
        }
        return {**shapes, **self._given}


def is_settled(value_type: TypeProto) -> bool:
    shape = declared_shape(value_type)
    is_typed = bool(value_type.tensor_type.elem_type)
    return is_typed and shape is not None and all(isinstance(size, int) for size in shape)


def _declared(graph: onnx.GraphProto) -> dict[str, Sequence[Dimension] | None]:
    weights = {tensor.name for tensor in graph.initializer}
    return {v.name: declared_shape(v.type) for v in graph.input if v.name not in weights}
