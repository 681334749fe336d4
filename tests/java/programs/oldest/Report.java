import org.tensorflow.DataType;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;

/** The loop closes both its tensors. Only the one in the attribute stays open. */
public class Report {
  public static void main(String[] args) {
    try (Graph g = new Graph();
        Session session = new Session(g)) {
      Output x = g.opBuilder("Placeholder", "x").setAttr("dtype", DataType.INT32).build().output(0);
      Output zero =
          g.opBuilder("Const", "zero")
              .setAttr("dtype", DataType.INT32)
              .setAttr("value", Tensor.create(0)) // fixed
              .build()
              .output(0);
      g.opBuilder("Add", "y").addInput(x).addInput(zero).build();
      for (int i = 0; i < 3; i++) {
        Tensor in = Tensor.create(i);
        Tensor out = session.runner().feed("x", in).fetch("y").run().get(0);
        System.out.println(out.intValue());
        in.close();
        out.close();
      }
    }
  }
}
