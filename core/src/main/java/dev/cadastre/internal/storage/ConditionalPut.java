package dev.cadastre.internal.storage;

import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.FileIO;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Creates an object on S3 unless it exists. The SDK is optional, so only this class names it. */
final class ConditionalPut {
  private static final int PRECONDITION_FAILED = 412;
  private static final int CONFLICT = 409;
  private static final int ATTEMPTS = 5;

  private ConditionalPut() {}

  static boolean create(FileIO s3, String location, byte[] content) {
    String[] parts = location.split("/", 4);
    try { // S3 answers 409 while another put to the key is under way.
      Retries.run(
          ATTEMPTS,
          error -> error instanceof S3Exception refusal && refusal.statusCode() == CONFLICT,
          attempt ->
              ((S3FileIO) s3)
                  .client(location)
                  .putObject(
                      request -> request.bucket(parts[2]).key(parts[3]).ifNoneMatch("*"),
                      RequestBody.fromBytes(content)));
      return true;
    } catch (S3Exception e) {
      if (e.statusCode() == PRECONDITION_FAILED) {
        return false;
      }
      throw e;
    }
  }
}
