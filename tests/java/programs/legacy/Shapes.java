import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.tensorflow.DataType;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;
import org.tensorflow.Tensors;

public class Shapes {
  static Session session;
  static Tensor<?> kept;
  static int counter;

  public static void main(String[] args) {
    try (Graph g = new Graph();
        Session s = new Session(g)) {
      session = s;
      Output<?> x = g.opBuilder("Placeholder", "x").setAttr("dtype", DataType.FLOAT).build().output(0);
      g.opBuilder("Square", "y").addInput(x).build();
      g.opBuilder("Neg", "z").addInput(x).build();
      locals();
      System.out.println(inline(3f));
      lists();
      runnerInAVariable();
      bodiesWithoutBraces();
      System.out.println(Arrays.toString(usedAfterwards()));
      helpers();
      insideResources();
      order();
      refused(true);
      leftAlone().close();
    }
  }

  static void locals() {
    // The input.
    Tensor<Float> in = Tensors.create(2f); // fixed
    Tensor<Float> out = session.runner().feed("x", in).fetch("y").run().get(0).expect(Float.class); // fixed
    System.out.println("größe " + out.floatValue());
    System.out.println("done");
  }

  static float inline(float value) {
    return session.runner()
        .feed("x", Tensor.create(value)) // fixed
        .fetch("y")
        .run() // fixed
        .get(0)
        .floatValue();
  }

  static void lists() {
    try (Tensor<?> in = Tensor.create(4f)) {
      List<Tensor<?>> both = session.runner().feed("x", in).fetch("y").fetch("z").run(); // fixed
      System.out.println(both.get(0).floatValue() + both.get(1).floatValue());
      for (Tensor<?> each : session.runner().feed("x", in).fetch("y").fetch("z").run()) { // fixed
        System.out.println(each.floatValue());
      }
      System.out.println(session.runner().feed("x", in).fetch("y").fetch("z").run().get(1).floatValue()); // fixed
      session.runner().feed("x", in).fetch("y").run(); // fixed
      session.runner().feed("x", in).fetch("y").fetch("z").run(); // fixed
      session.runner().feed("x", in).addTarget("y").run();
    }
  }

  static void runnerInAVariable() {
    Session.Runner runner = session.runner();
    runner.feed("x", Tensor.create(5f)); // fixed
    runner.fetch("y");
    try (Tensor<?> out = runner.run().get(0)) {
      System.out.println(out.floatValue());
    }
  }

  static void bodiesWithoutBraces() {
    for (int i = 0; i < 2; i++) System.out.println(Tensor.create(i).intValue()); // fixed
    if (counter == 0)
      System.out.println(Tensor.create(7).intValue()); // fixed
    else
      System.out.println("never");
    switch (counter) {
      case 0:
        Tensor<?> one = Tensor.create(1); // fixed
        System.out.println(one.intValue());
        break;
      default:
        System.out.println("never");
    }
  }

  static float[] usedAfterwards() {
    Tensor<Float> in = Tensors.create(new float[] {1f, 2f}); // fixed
    float[] values = session.runner().feed("x", in).fetch("y").run().get(0).copyTo(new float[2]); // fixed
    values[0] += 1;
    return values;
  }

  private static Tensor<Float> make(float value) {
    return Tensors.create(value);
  }

  private static void show(Tensor<Float> tensor) {
    System.out.println(tensor.floatValue());
  }

  private static void consume(Tensor<Float> tensor) {
    tensor.close();
  }

  static void helpers() {
    show(make(8f)); // fixed
    consume(make(9f));
  }

  static void insideResources() {
    try (Tensor<?> out = session.runner().feed("x", Tensor.create(6f)).fetch("y").run().get(0)) { // fixed
      System.out.println(out.floatValue());
    }
  }

  static int next() {
    return ++counter;
  }

  static void order() {
    System.out.println(next() + " " + Tensor.create(next()).intValue()); // reported
  }

  static void refused(boolean flag) {
    System.out.println(flag ? Tensor.create(1).intValue() : 0); // reported
    Supplier<Integer> lazy = () -> Tensor.create(2).intValue(); // reported
    System.out.println(lazy.get());
    Tensor<?> state = Tensor.create(2f); // fixed
    for (int i = 0; i < 2; i++) {
      state = session.runner().feed("x", state).fetch("y").run().get(0); // reported
    }
    System.out.println(state.floatValue());
    try (Tensor<?> in = Tensor.create(3f);
        Tensor<?> first = session.runner().feed("x", in).fetch("y").fetch("z").run().get(0)) { // reported
      System.out.println(first.floatValue());
    }
  }

  static Tensor<?> leftAlone() {
    kept = Tensor.create(1);
    List<Tensor<?>> all = new ArrayList<>();
    all.add(Tensor.create(2));
    Tensor<?> captured = Tensor.create(3);
    Runnable later = () -> System.out.println(captured.intValue());
    later.run();
    Tensor<?> closed = Tensor.create(4f);
    try {
      List<Tensor<?>> outputs = session.runner().feed("x", closed).fetch("y").fetch("z").run();
      outputs.forEach(Tensor::close);
    } finally {
      closed.close();
    }
    Tensor<?> silenced = Tensor.create(5); // tfhoist: ignore[java-unclosed-tensor]
    System.out.println(silenced.intValue() + all.get(0).intValue() + kept.intValue());
    Tensor<?> returned = Tensor.create(6);
    return returned;
  }
}
