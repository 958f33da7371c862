package dev.cadastre.internal.engine;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Locale;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Spares DuckDB's driver from unpacking its native library at every start. */
public final class DuckDriver {
  private static final String LIBRARY = "libduckdb_java.so_";

  private DuckDriver() {}

  /**
   * Writes {@code duckdb.jar}, which is the driver without its libraries, and beside it this
   * platform's library, where the driver then looks for it.
   */
  public static void unpack(Path driver, Path folder) throws IOException {
    Path slim = folder.resolve("duckdb.jar");
    try (ZipFile source = new ZipFile(driver.toFile());
        ZipOutputStream jar =
            new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(slim)))) {
      for (ZipEntry entry : Collections.list(source.entries())) {
        try (InputStream content = source.getInputStream(entry)) {
          if (entry.getName().equals(libraryName())) {
            Files.copy(content, folder.resolve(libraryName()));
          } else if (!entry.getName().startsWith(LIBRARY)) {
            jar.putNextEntry(new ZipEntry(entry.getName()));
            content.transferTo(jar);
          }
        }
      }
    }
  }

  private static String libraryName() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String processor =
        System.getProperty("os.arch").replace("aarch64", "arm64").replace("x86_64", "amd64");
    return LIBRARY
        + (system.startsWith("mac") ? "macos" : system.replaceAll(" .*", ""))
        + "_"
        + processor;
  }
}
