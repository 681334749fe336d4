import java.nio.FloatBuffer;
import org.tensorflow.DataType;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;

public class Serving {
    public static void main(String[] args) throws Exception {
        FloatBuffer image = FloatBuffer.allocate(256 * 1024);
        try (Graph g = new Graph(); Session session = new Session(g)) {
            Output<?> x = g.opBuilder("Placeholder", "x").setAttr("dtype", DataType.FLOAT).build().output(0);
            g.opBuilder("Square", "y").addInput(x).build();
            for (int step = 0; step < 120; step++) {
                image.rewind();
                image.put(0, step);
                Tensor<Float> input = Tensor.create(new long[] {image.capacity()}, image); // fixed
                Tensor<?> output = session.runner().feed("x", input).fetch("y").run().get(0); // fixed
                image.rewind();
                output.writeTo(image);
                System.out.println(image.get(0));
                Resident.record();
            }
        }
    }
}
