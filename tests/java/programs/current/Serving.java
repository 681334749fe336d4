import org.tensorflow.Graph;
import org.tensorflow.Session;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

public class Serving {
    public static void main(String[] args) throws Exception {
        FloatDataBuffer image = DataBuffers.of(new float[256 * 1024], false, false);
        try (Graph g = new Graph(); Session session = new Session(g)) {
            Ops tf = Ops.create(g);
            tf.withName("y").math.square(tf.withName("x").placeholder(TFloat32.class));
            for (int step = 0; step < 120; step++) {
                image.setFloat(step, 0);
                TFloat32 input = TFloat32.tensorOf(Shape.of(image.size()), image); // fixed
                TFloat32 output = (TFloat32) session.runner().feed("x", input).fetch("y").run().get(0); // fixed
                System.out.println(output.getFloat(0));
                Resident.record();
            }
        }
    }
}
