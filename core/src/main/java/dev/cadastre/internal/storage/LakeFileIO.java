package dev.cadastre.internal.storage;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;

import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.hadoop.Configurable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.util.SerializableMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Iceberg's access to files: local ones directly, and those in S3 through Iceberg's S3FileIO. */
public final class LakeFileIO
    implements SupportsPrefixOperations, SupportsStorageCredentials, Configurable<Object> {
  private static final Logger LOG = LoggerFactory.getLogger(LakeFileIO.class);
  private static final long serialVersionUID = 1L;
  private static final String S3_FILE_IO = "org.apache.iceberg.aws.s3.S3FileIO";

  private SerializableMap<String, String> properties = SerializableMap.copyOf(Map.of());
  private StorageCredential[] credentials = {};
  private transient @Nullable FileIO s3;
  private transient @Nullable Traffic traffic;

  /** A catalog makes its own FileIO, and hands it nothing but properties and this object. */
  @Override
  public synchronized void setConf(Object counter) {
    traffic = counter instanceof Traffic given ? given : null;
  }

  private synchronized Traffic traffic() {
    if (traffic == null) {
      traffic = new Traffic();
    }
    return traffic;
  }

  @Override
  public void initialize(Map<String, String> catalogProperties) {
    properties = SerializableMap.copyOf(catalogProperties);
  }

  @Override
  public Map<String, String> properties() {
    return properties.immutableMap();
  }

  @Override
  public void setCredentials(List<StorageCredential> vended) {
    credentials = vended.toArray(new StorageCredential[0]);
  }

  @Override
  public List<StorageCredential> credentials() {
    return List.of(credentials);
  }

  @Override
  public InputFile newInputFile(String location) {
    if (Locations.isLocal(location)) {
      return local(location);
    }
    // Its length has to be asked for.
    traffic().add(1, 0, 0);
    return new RemoteFile(remote(location).newInputFile(location), traffic());
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return Locations.isLocal(location)
        ? local(location)
        : new RemoteFile(remote(location).newInputFile(location, length), traffic());
  }

  @Override
  public OutputFile newOutputFile(String location) {
    if (Locations.isLocal(location)) {
      return local(location);
    }
    traffic().add(1, 0, 0);
    return remote(location).newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    if (location.contains(
        ".metadata.json")) { // Iceberg deletes these by itself, where a table's properties ask for
      // it.
      LOG.info("Deleting the metadata file {}", location);
    }
    if (Locations.isLocal(location)) {
      try {
        Files.deleteIfExists(Locations.path(location));
      } catch (IOException e) {
        throw failure("Cannot delete " + location, e);
      }
    } else {
      traffic().add(1, 0, 0);
      remote(location).deleteFile(location);
    }
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    if (!Locations.isLocal(prefix)) {
      traffic().add(1, 0, 0);
      return ((SupportsPrefixOperations) remote(prefix)).listPrefix(prefix);
    }
    List<FileInfo> files = new ArrayList<>();
    collect(Locations.path(prefix), files);
    return files;
  }

  @Override
  public void deletePrefix(String prefix) {
    listPrefix(prefix).forEach(file -> deleteFile(file.location()));
  }

  @Override
  public synchronized void close() {
    if (s3 != null) {
      s3.close();
      s3 = null;
    }
  }

  private static void collect(Path folder, List<FileInfo> files) {
    for (Path child : Folders.children(folder)) {
      if (Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)) {
        collect(child, files);
      } else if (Files.isRegularFile(child, LinkOption.NOFOLLOW_LINKS)) {
        files.add(
            new FileInfo(child.toString(), child.toFile().length(), child.toFile().lastModified()));
      }
    }
  }

  private static LocalFile local(String location) {
    return new LocalFile(location, Locations.path(location));
  }

  private synchronized FileIO remote(String location) {
    if (!location.matches("(?s)s3[an]?://.*")) {
      throw badInput(
          "No storage is known for " + location + ". Set io-impl in the catalog's configuration.");
    } else if (s3 == null) {
      try {
        s3 = CatalogUtil.loadFileIO(S3_FILE_IO, properties, null, credentials());
      } catch (IllegalArgumentException | NoClassDefFoundError e) {
        throw failure("S3 needs iceberg-aws and iceberg-aws-bundle on the class path", e);
      }
    }
    return s3;
  }

  boolean createIfAbsent(String location, byte[] content) {
    traffic().add(1, 0, content.length);
    return ConditionalPut.create(remote(location), location, content);
  }
}
