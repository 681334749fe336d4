import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Writes the resident memory of this process to standard error. Linux only. */
class Resident {
    static void record() throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) {
                System.err.println(line);
            }
        }
    }
}
