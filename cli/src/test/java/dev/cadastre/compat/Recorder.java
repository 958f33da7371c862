package dev.cadastre.compat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Notes what a release prints and stores. .ci/record-release runs it on that release's jars. */
final class Recorder {
  private Recorder() {}

  /** Takes the folder of the scripts, the folder to record in, and a folder to work in. */
  public static void main(String[] arguments) throws IOException {
    Path scripts = Path.of(arguments[0]);
    Path recording = Path.of(arguments[1]);
    Path work = Path.of(arguments[2]);

    List<String> rows = new ArrayList<>();
    try (Lake lake = new Lake(Files.createDirectory(work.resolve("stored")), "warehouse")) {
      for (String command : Lake.script(scripts.resolve("store.txt"))) {
        lake.run(command).successful();
      }
      for (String command : Lake.script(scripts.resolve("read.txt"))) {
        rows.addAll(List.of(command, "\t" + lake.json(command)));
      }
    }
    Files.write(recording.resolve("rows.txt"), rows);

    List<String> keys = new ArrayList<>();
    try (Lake lake = new Lake(Files.createDirectory(work.resolve("printed")), "warehouse")) {
      for (String command : Lake.script(scripts.resolve("commands.txt"))) {
        Lake.Outcome outcome = lake.run(command);
        if (outcome.exit() != 0) {
          System.out.println(command + " exited with " + outcome.exit() + ". " + outcome.err());
        }
        keys.addAll(List.of(command, "\t" + String.join(" ", Shape.of(outcome))));
      }
    }
    Files.write(recording.resolve("keys.txt"), keys);
  }
}
