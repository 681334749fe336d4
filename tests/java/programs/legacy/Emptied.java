import java.util.List;
import org.tensorflow.Graph;
import org.tensorflow.Session;
import org.tensorflow.Tensor;

public class Emptied {
    public static void main(String[] args) {
        try (Graph graph = new Graph(); Tensor<?> seven = Tensor.create(7)) {
            graph.opBuilder("Const", "a").setAttr("dtype", seven.dataType()).setAttr("value", seven).build();
            try (Session session = new Session(graph)) {
                cleared(session);
                removed(session);
                removedAtOnce(session);
                clearedByHelper(session);
            }
        }
    }

    static void cleared(Session session) {
        List<Tensor<?>> fetched = session.runner().fetch("a").run(); // fixed
        System.out.println(fetched.get(0).intValue());
        fetched.clear();
    }

    static void removed(Session session) {
        List<Tensor<?>> fetched = session.runner().fetch("a").fetch("a").run(); // fixed
        Tensor<?> first = fetched.get(0);
        fetched.remove(first);
        Tensor<?> second = fetched.remove(0);
        System.out.println(first.intValue() + second.intValue() + fetched.size());
    }

    static void removedAtOnce(Session session) {
        System.out.println(session.runner().fetch("a").run().remove(0).intValue()); // fixed
    }

    static void clearedByHelper(Session session) {
        List<Tensor<?>> fetched = session.runner().fetch("a").run(); // fixed
        drain(fetched);
    }

    private static void drain(List<Tensor<?>> tensors) {
        System.out.println(tensors.size());
        tensors.clear();
    }
}
