package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** SLF4J binds once in a process, so each run here has its own. */
class VerboseTest {
  @TempDir Path folder;

  /** A real catalog that logs as it opens, in Cadastre's name and in a careless library's. */
  public static final class TalkativeCatalog extends JdbcCatalog {
    @Override
    public void initialize(String name, Map<String, String> properties) {
      Logger own = LoggerFactory.getLogger("dev.cadastre.internal.Example");
      own.info("Opened {}", name);
      own.debug("Some detail");
      LoggerFactory.getLogger("org.example.Client").error("Retrying with {}", properties);
      super.initialize(name, properties);
    }
  }

  @Test
  void itShowsOurLoggersAndNoOthers() throws IOException, InterruptedException {
    Run run = run("sql", "CREATE TABLE t AS SELECT 1 AS a", "--verbose");
    assertThat(run.out()).isEqualTo("Created table t with 1 row.\n");
    assertThat(run.err())
        .contains("INFO Example - Opened lake", "DEBUG Example - Some detail")
        .doesNotContain("Retrying", "hunter2", "SLF4J", "Successfully committed");
  }

  @Test
  void withoutItNothingIsLogged() throws IOException, InterruptedException {
    assertThat(run("sql", "SHOW TABLES").err()).isEmpty();
  }

  private Run run(Object... arguments) throws IOException, InterruptedException {
    Path config =
        Files.writeString(
            folder.resolve("catalogs.properties"),
            """
            lake.catalog-impl=%1$s
            lake.uri=jdbc:sqlite:%2$s/catalog.db
            lake.warehouse=%2$s/tables
            lake.cadastre.state=%2$s/state
            lake.jdbc.password=hunter2
            """
                .formatted(TalkativeCatalog.class.getName(), folder));
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder process = new ProcessBuilder(new ArrayList<>(Run.command(arguments)));
    process.command().addAll(List.of("--catalog", "lake"));
    process.environment().put("CADASTRE_CONFIG", config.toString());
    int exit = process.redirectOutput(out.toFile()).redirectError(err.toFile()).start().waitFor();
    assertThat(exit).as(Files.readString(err)).isZero();
    return new Run(exit, Files.readString(out), Files.readString(err));
  }
}
