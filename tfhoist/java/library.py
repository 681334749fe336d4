"""What the classes and methods of TensorFlow for Java do, in the legacy API and the current one."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TYPED_TENSORS = _words(
    "TBfloat16 TBool TFloat16 TFloat32 TFloat64 TInt32 TInt64 TString TUint8 TUint16"
)
TENSORS = TYPED_TENSORS | {"Tensor", "TType"}
CALLABLES = _words("SavedModelBundle ConcreteFunction SessionFunction TensorFunction")
PACKAGES = {
    **dict.fromkeys(
        _words("Tensor Tensors Result Graph Session EagerSession") | CALLABLES, "org.tensorflow"
    ),
    **dict.fromkeys(TYPED_TENSORS, "org.tensorflow.types"),
    "TType": "org.tensorflow.types.family",
    "Runner": "org.tensorflow.Session",
    "Ops": "org.tensorflow.op",
    "List": "java.util",
    "ArrayList": "java.util",
}

FACTORIES = {
    "Tensor": _words("create of"),
    "Tensors": _words("create"),
    **dict.fromkeys(TYPED_TENSORS, _words("tensorOf tensorOfBytes scalarOf vectorOf")),
}

RUNNER_STEPS = _words("feed fetch addTarget setOptions")

# Methods of a tensor, by what their result has to do with its memory.
SAME_TENSOR = _words("expect orElseThrow")
READS = _words(
    """dataType type numDimensions numBytes numElements shape rank size isSparse isPresent
    floatValue doubleValue intValue longValue booleanValue bytesValue writeTo
    getFloat getDouble getInt getLong getBoolean getByte getShort getObject
    toString equals hashCode"""
)
VIEWS = _words(
    """get slice elements scalars withShape data rawData asRawTensor asBytes using
    asFloats asDoubles asInts asLongs asShorts asBooleans read write copyTo copyFrom set
    setFloat setDouble setInt setLong setBoolean setByte setShort setObject"""
)
VISITS = _words("forEach forEachIndexed")
OUTPUTS_READS = _words("size isEmpty keySet containsKey getMetadata toString")

# Calls that are done with a tensor argument when they return, by the end of their receiver.
BORROWERS = {
    "System.out": _words("print println printf format"),
    "System.err": _words("print println printf format"),
    "String": _words("valueOf format"),
    "StdArrays": _words(
        """copyTo copyFrom array1dCopyOf array2dCopyOf array3dCopyOf array4dCopyOf
        array5dCopyOf array6dCopyOf"""
    ),
}

# Calls that neither change nor read anything that making a tensor could depend on.
INDEPENDENT = RUNNER_STEPS | _words(
    """runner session graph opBuilder setAttr addInput setDevice
    operation output asOutput op name"""
)
