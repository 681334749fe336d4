"""What Python's own functions, the standard library and NumPy do with their arguments."""

from __future__ import annotations

from dataclasses import dataclass

from tfhoist.catalog.model import Kind


@dataclass(frozen=True)
class Behaviour:
    result: Kind
    pure: bool
    """The same arguments give the same result, and nothing else happens."""
    mutates: bool = False
    """It may change its first argument."""
    aliases: bool = False
    """Its result may share memory with its first argument."""


def _table(names: str, behaviour: Behaviour, under: str = "") -> dict[str, Behaviour]:
    return {under + name: behaviour for name in names.split()}


def _pure(names: str, result: Kind, under: str = "") -> dict[str, Behaviour]:
    return _table(names, Behaviour(result, pure=True), under)


HARMLESS = Behaviour(Kind.SETTING, pure=True)
_VIEW = Behaviour(Kind.ARRAY, pure=True, aliases=True)
_MUTATOR = Behaviour(Kind.DATA, pure=False, mutates=True)

FUNCTIONS = {
    **_pure("len int ord", Kind.INT),
    **_pure("float", Kind.FLOAT),
    **_pure("str repr format chr bytes unicode", Kind.STR),
    **_pure("bool isinstance hasattr callable any all", Kind.BOOL),
    **_pure("min max sum abs round pow getattr", Kind.UNKNOWN),
    **_pure("type slice super divmod", Kind.SETTING),
    **_pure("list sorted set frozenset collections.deque", Kind.LIST),
    **_pure("tuple range xrange six.moves.range six.moves.xrange", Kind.TUPLE),
    **_pure("dict collections.OrderedDict collections.defaultdict", Kind.DICT),
    **_pure(
        "zip enumerate reversed iter map filter six.moves.zip itertools.izip itertools.count "
        "itertools.cycle itertools.islice six.iteritems",
        Kind.STREAM,
    ),
    **_table("tqdm.tqdm tqdm.trange tqdm.auto.tqdm", Behaviour(Kind.STREAM, pure=False)),
    **_table("print pprint.pprint id vars locals", Behaviour(Kind.DATA, pure=False)),
    **_table("open", Behaviour(Kind.DATA, pure=False)),
    **_table("next", Behaviour(Kind.UNKNOWN, pure=False, mutates=True)),
    **_table("setattr delattr random.shuffle heapq.heappush heapq.heappop", _MUTATOR),
    **_pure("join basename dirname normpath", Kind.STR, "os.path."),
    **_pure("sqrt exp log log10 log2 pow cos sin tanh", Kind.FLOAT, "math."),
    **_pure("ceil floor", Kind.NUMBER, "math."),
    **_table("os.listdir glob.glob", Behaviour(Kind.LIST, pure=False)),
    **_table("time.time random.random random.uniform random.gauss", Behaviour(Kind.FLOAT, False)),
    **_table("random.randint random.randrange", Behaviour(Kind.INT, pure=False)),
    **_table("random.choice copy.copy copy.deepcopy", Behaviour(Kind.UNKNOWN, pure=False)),
    **_table(
        "asarray asanyarray ascontiguousarray reshape ravel squeeze expand_dims transpose swapaxes "
        "moveaxis rollaxis atleast_1d atleast_2d atleast_3d broadcast_to flip fliplr flipud rot90 "
        "frombuffer array float32 float64",
        _VIEW,
        "numpy.",
    ),
    **_table(
        "split array_split vsplit hsplit", Behaviour(Kind.DATA, pure=True, aliases=True), "numpy."
    ),
    **_table("copyto put place putmask fill_diagonal random.shuffle add.at", _MUTATOR, "numpy."),
    **_table(
        "load loadtxt genfromtxt fromfile save savez savetxt empty random.RandomState "
        "random.default_rng random.seed random.randint random.uniform random.random random.normal "
        "random.rand random.randn random.choice",
        Behaviour(Kind.DATA, pure=False),
        "numpy.",
    ),
    **_pure(
        "shape ndim size where nonzero unique meshgrid histogram asscalar", Kind.DATA, "numpy."
    ),
}

# Packages whose functions return data, never a tensor, and leave their arguments alone.
_DATA_PACKAGES = frozenset(
    "PIL argparse base64 csv cv2 datetime glob gym h5py imageio io json librosa logging math "
    "matplotlib os pandas pathlib pickle cPickle random re scipy shutil skimage sklearn string "
    "struct sys tempfile time warnings".split()
)

# Packages whose results are data, though their calls may do anything.
DATA_SOURCES = frozenset("flask bottle requests urllib nltk yaml tqdm mnist input_data".split())

# Where NumPy's random functions take the size of an array.
SIZE_POSITIONS = {
    **dict.fromkeys(("rand", "randn", "permutation", "random", "random_sample"), 0),
    "choice": 1,
    **dict.fromkeys(("randint", "uniform", "normal"), 2),
}

CONSTANTS = {
    **dict.fromkeys(("math.pi", "math.e", "numpy.pi", "numpy.e", "numpy.inf"), Kind.FLOAT),
    "numpy.newaxis": Kind.SETTING,
}

# The receiver is a list, dict, string or array, or might be one.
METHODS = {
    **_pure(
        "format join strip lstrip rstrip lower upper replace encode decode zfill tobytes tostring",
        Kind.STR,
    ),
    **_pure("startswith endswith", Kind.BOOL),
    **_pure("index count", Kind.INT),
    **_pure("split splitlines", Kind.LIST),
    **_pure("items values keys iteritems itervalues", Kind.STREAM),
    **_pure("get copy", Kind.UNKNOWN),
    **_pure("tolist item", Kind.DATA),
    **_pure("as_list get_shape", Kind.SETTING),
    **_pure("astype flatten mean sum max min std argmax argmin argsort dot clip round", Kind.ARRAY),
    **_table("reshape ravel squeeze transpose swapaxes view", _VIEW),
    **_table(
        "append appendleft extend insert add update remove discard clear sort reverse fill resize "
        "put itemset pop popleft popitem setdefault",
        _MUTATOR,
    ),
    **_table(
        "run eval write debug info warning warn error add_summary", Behaviour(Kind.UNKNOWN, False)
    ),
}


def behaviour_of(name: str) -> Behaviour | None:
    """What the function with this dotted name does, or None if nothing is known of it."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    package = name.partition(".")[0]
    if package == "numpy":
        is_random = name.startswith("numpy.random")
        return Behaviour(Kind.DATA if is_random else Kind.ARRAY, pure=not is_random)
    if package in _DATA_PACKAGES or name.endswith(("Error", "Exception")):
        return Behaviour(Kind.DATA, pure=False)
    return None
