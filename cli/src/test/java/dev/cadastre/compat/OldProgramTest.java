package dev.cadastre.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OldProgramTest {
  @TempDir Path folder;

  @Test
  void compiledAgainstTheReleaseItRunsToday() throws IOException, InterruptedException {
    compile(Release.RECORDING.resolve("cadastre-core.jar").toString());
    Process program =
        Lake.java(folder, List.of(folder), "Program").redirectErrorStream(true).start();
    String output = new String(program.getInputStream().readAllBytes(), UTF_8);
    assertThat(program.waitFor()).as(output).isZero();
    assertThat(output).endsWith("Done\n");
  }

  @Test
  void itStillCompiles() {
    compile(System.getProperty("java.class.path"));
  }

  private void compile(String classPath) {
    String source = Release.SCRIPTS.resolve("Program.java").toString();
    String[] arguments = {"-proc:none", "-cp", classPath, "-d", folder.toString(), source};
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int exit = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments);
    assertThat(exit).as(errors.toString(UTF_8)).isZero();
  }
}
