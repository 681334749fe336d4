import java.util.Map;
import org.tensorflow.ConcreteFunction;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Result;
import org.tensorflow.Session;
import org.tensorflow.Signature;
import org.tensorflow.Tensor;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

public class Shapes {
	static Session session;

	public static void main(String[] args) {
		try (Graph g = new Graph(); Session s = new Session(g)) {
			session = s;
			Ops tf = Ops.create(g);
			Operand<TFloat32> x = tf.withName("x").placeholder(TFloat32.class);
			tf.withName("y").math.square(x);
			tf.withName("z").math.neg(x);
			locals();
			System.out.println(inline(3f));
			byName();
			views();
			function();
			constants(tf);
			growing(tf);
			System.out.println(leftAlone().getFloat());
		}
	}

	static void locals() {
		var in = TFloat32.scalarOf(2f); // fixed
		Result result = session.runner().feed("x", in).fetch("y").fetch("z").run(); // fixed
		TFloat32 y = (TFloat32) result.get(0);
		String text = """
			y is
			""" + y.getFloat();
		System.out.println(text);
	}

	static float inline(float value) {
		return ((TFloat32) session.runner()
				.feed("x", TFloat32.scalarOf(value)) // fixed
				.fetch("y").run().get(0)).getFloat(); // fixed
	}

	static void byName() {
		try (TFloat32 in = TFloat32.scalarOf(4f)) {
			TFloat32 z = (TFloat32) session.runner().feed("x", in).fetch("y").fetch("z").run().get("z").get(); // fixed
			System.out.println(z.getFloat());
			session.runner().feed("x", in).fetch("y").run(); // fixed
		}
	}

	static void views() {
		TFloat32 matrix = TFloat32.tensorOf(StdArrays.ndCopyOf(new float[][] {{1, 2}, {3, 4}})); // fixed
		FloatNdArray row = matrix.get(1);
		System.out.println("a view needs its tensor open");
		row.scalars().forEach(cell -> System.out.println(cell.getFloat()));
		System.out.println("done");
	}

	static Signature negate(Ops tf) {
		Operand<TFloat32> x = tf.placeholder(TFloat32.class);
		return Signature.builder().input("x", x).output("y", tf.math.neg(x)).build();
	}

	static void function() {
		try (ConcreteFunction negate = ConcreteFunction.create(Shapes::negate)) {
			TFloat32 in = TFloat32.scalarOf(5f); // fixed
			TFloat32 out = (TFloat32) negate.call(in); // fixed
			System.out.println(out.getFloat());
		}
	}

	static void constants(Ops tf) {
		Operand<TFloat32> constant = tf.constantOf(TFloat32.vectorOf(1f, 2f)); // fixed
		try (Result result = session.runner().fetch(constant).run()) {
			System.out.println(((TFloat32) result.get(0)).getFloat(1));
		}
	}

	static void growing(Ops tf) {
		for (int i = 0; i < 2; i++) {
			Operand<TFloat32> sum = tf.math.add(tf.constant(1f), tf.constant((float) i)); // reported
			try (Result result = session.runner().fetch(sum).run()) {
				System.out.println(((TFloat32) result.get(0)).getFloat());
			}
		}
	}

	static FloatNdArray leftAlone() {
		try (TFloat32 in = TFloat32.scalarOf(6f)) {
			for (Map.Entry<String, Tensor> output : session.runner().feed("x", in).fetch("y").run()) {
				output.getValue().close();
			}
		}
		TFloat32 vector = TFloat32.vectorOf(7f, 8f);
		return vector.get(1);
	}
}
