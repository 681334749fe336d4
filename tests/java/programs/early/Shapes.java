import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Session;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/** Before 0.5 the current API's `run()` returns a list. Only pom.xml tells. */
public class Shapes {
  public static void main(String[] args) {
    try (Graph g = new Graph();
        Session session = new Session(g)) {
      Ops tf = Ops.create(g);
      Operand<TFloat32> x = tf.placeholder(TFloat32.class);
      Operand<TFloat32> y = tf.math.square(x);
      Operand<TFloat32> z = tf.math.neg(x);
      TFloat32 in = TFloat32.scalarOf(3f); // fixed
      TFloat32 second = (TFloat32) session.runner().feed(x, in).fetch(y).fetch(z).run().get(1); // fixed
      System.out.println(second.getFloat());
    }
  }
}
