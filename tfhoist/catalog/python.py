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
    out: int | None = None
    """The position of an argument that, if it is given, gets the result."""


def _table(names: str, behaviour: Behaviour, under: str = "") -> dict[str, Behaviour]:
    return {under + name: behaviour for name in names.split()}


def _pure(names: str, result: Kind, under: str = "") -> dict[str, Behaviour]:
    return _table(names, Behaviour(result, pure=True), under)


def _computing(names: str, out: int) -> dict[str, Behaviour]:
    return _table(names, Behaviour(Kind.ARRAY, pure=True, out=out), "numpy.")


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
        "itertools.cycle itertools.chain itertools.product six.iteritems",
        Kind.STREAM,
    ),
    **_table("itertools.islice", Behaviour(Kind.STREAM, pure=False, mutates=True)),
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
        "frombuffer array float32 float64 asfortranarray real imag diag diagonal",
        _VIEW,
        "numpy.",
    ),
    **_table(
        "split array_split vsplit hsplit", Behaviour(Kind.DATA, pure=True, aliases=True), "numpy."
    ),
    **_table(
        "copyto put put_along_axis place putmask fill_diagonal random.shuffle", _MUTATOR, "numpy."
    ),
    **_pure(
        "zeros ones full eye identity arange linspace logspace zeros_like ones_like full_like "
        "copy vstack hstack dstack column_stack append insert delete tile repeat roll pad sort "
        "argsort diff triu tril tri kron cross inner tensordot einsum convolve correlate interp "
        "gradient average percentile cov corrcoef bincount digitize searchsorted argwhere "
        "argpartition flatnonzero count_nonzero isin in1d setdiff1d intersect1d union1d allclose "
        "isclose array_equal isscalar resize select indices unravel_index ravel_multi_index "
        "take_along_axis packbits unpackbits fromstring fromiter dtype finfo iinfo float16 int8 "
        "int16 int32 int64 uint8 uint16 uint32 uint64 bool_ complex64 complex128 float int bool "
        "hanning hamming linalg.norm linalg.inv linalg.pinv linalg.det linalg.solve linalg.svd "
        "linalg.qr linalg.eig linalg.eigh linalg.cholesky fft.fft fft.ifft fft.rfft fft.irfft "
        "fft.fft2",
        Kind.ARRAY,
        "numpy.",
    ),
    **_computing(
        "abs absolute fabs negative sign sqrt cbrt square reciprocal exp exp2 expm1 log log2 log10 "
        "log1p sin cos tan sinh cosh tanh arcsin arccos arctan floor ceil rint trunc isnan isinf "
        "isfinite logical_not invert conj deg2rad rad2deg radians degrees",
        out=1,
    ),
    **_computing(
        "add subtract multiply divide true_divide floor_divide power mod remainder maximum minimum "
        "fmax fmin arctan2 hypot logaddexp equal not_equal less less_equal greater greater_equal "
        "logical_and logical_or logical_xor bitwise_and bitwise_or dot matmul outer concatenate "
        "stack max min amax amin nanmax nanmin argmax argmin any all round around median ptp",
        out=2,
    ),
    **_computing("clip take sum prod mean std var cumsum cumprod nansum nanmean", out=3),
    **_pure("nan_to_num", Kind.ARRAY, "numpy."),
    **_table(
        "rectangle circle line arrowedLine ellipse polylines fillPoly fillConvexPoly putText "
        "drawContours drawMarker floodFill",
        Behaviour(Kind.DATA, pure=False, mutates=True, aliases=True),
        "cv2.",
    ),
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

RUN_IN_BACKGROUND = ("threading.Thread", "threading.Timer", "signal.signal")
SEED_NUMPY = ("numpy.random.seed", "numpy.random.set_state")

PLAIN_DECORATORS = frozenset(
    "staticmethod classmethod property abc.abstractmethod functools.wraps functools.lru_cache "
    "functools.cache functools.cached_property contextlib.contextmanager".split()
)

CONSTANTS = {
    **dict.fromkeys(("math.pi", "math.e", "numpy.pi", "numpy.e", "numpy.inf"), Kind.FLOAT),
    "numpy.newaxis": Kind.SETTING,
}

# Queues, threads, sockets and codecs have methods of these names too, and those have effects.
PURE_ON_BUILTINS_ONLY = frozenset("get join split encode decode format count index".split())

# What a NumPy generator can draw, which changes only the generator.
DRAWS = frozenset(
    "rand randn randint random random_sample integers normal standard_normal uniform binomial "
    "poisson choice permutation".split()
)

# Calls of the image and array packages that put their result into a file or a window.
OUTPUTS = frozenset("imwrite imshow imsave save savemat savez_compressed write".split())
ARRAY_PACKAGES = frozenset({"numpy", "cv2", "scipy", "skimage", "sklearn"})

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
        "put itemset pop popleft popitem setdefault rotate extendleft move_to_end",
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
        if name.startswith("numpy.random"):
            return Behaviour(Kind.DATA, pure=False)
        return Behaviour(Kind.ARRAY, pure=False, mutates=name.endswith(".at"), aliases=True)
    if package in _DATA_PACKAGES or name.endswith(("Error", "Exception")):
        return Behaviour(Kind.DATA, pure=False)
    return None
