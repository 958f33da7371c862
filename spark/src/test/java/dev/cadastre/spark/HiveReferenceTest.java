package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.folder.HivePaths;
import dev.cadastre.internal.format.hive.HiveHash;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.apache.hadoop.hive.common.FileUtils;
import org.apache.hadoop.hive.common.type.Date;
import org.apache.hadoop.hive.common.type.HiveVarchar;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Hive's own classes are the reference for its hashes and its folder names. */
class HiveReferenceTest {
  private final Random random = new Random(1);

  @ParameterizedTest
  @EnumSource(HiveHash.class)
  void bothVersionsAgreeWithHiveOnEveryType(HiveHash type) {
    for (int i = 0; i < 2_000; i++) {
      assertSameBuckets(List.of(type));
    }
  }

  @Test
  void severalColumnsCombineAsInHive() {
    for (int i = 0; i < 2_000; i++) {
      assertSameBuckets(
          random.ints(3, 0, HiveHash.values().length).mapToObj(t -> HiveHash.values()[t]).toList());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"double", "float", "decimal(9,2)", "timestamp", "char(3)", "array<int>"})
  void otherTypesAreRefused(String type) {
    assertThatThrownBy(() -> HiveHash.of("key", type)).hasMessageContaining(type);
  }

  @Test
  void folderNamesAgreeWithHive() {
    for (char c = 1; c < 300; c++) {
      assertThat(HivePaths.folder("k", "a" + c))
          .isEqualTo("k=" + FileUtils.escapePathName("a" + c));
    }
  }

  private void assertSameBuckets(List<HiveHash> types) {
    Object[] ours = types.stream().map(this::value).toArray();
    Object[] theirs = new Object[ours.length];
    Arrays.setAll(theirs, i -> ours[i] == null ? null : forHive(types.get(i), ours[i]));
    ObjectInspector[] inspectors =
        types.stream().map(HiveReferenceTest::inspector).toArray(ObjectInspector[]::new);
    int count = 1 + random.nextInt(100_000);

    assertThat(HiveHash.bucket(HiveHash.hash(1, types, i -> ours[i]), count))
        .as("version 1 of %s", Arrays.asList(ours))
        .isEqualTo(ObjectInspectorUtils.getBucketNumberOld(theirs, inspectors, count));
    assertThat(HiveHash.bucket(HiveHash.hash(2, types, i -> ours[i]), count))
        .as("version 2 of %s", Arrays.asList(ours))
        .isEqualTo(ObjectInspectorUtils.getBucketNumber(theirs, inspectors, count));
  }

  private @Nullable Object value(HiveHash type) {
    if (random.nextInt(20) == 0) {
      return null;
    }
    long number = random.nextLong() >> random.nextInt(64);
    return switch (type) {
      case BOOLEAN -> number < 0;
      case TINYINT -> (long) (byte) number;
      case SMALLINT -> (long) (short) number;
      case INT -> (long) (int) number;
      case BIGINT -> number;
      case DATE -> number % 100_000;
      case STRING, VARCHAR ->
          random
              .ints(random.nextInt(12), 0, 6)
              .mapToObj(List.of("a", "Z", " ", "é", "語", "😀")::get)
              .collect(joining());
    };
  }

  private static Object forHive(HiveHash type, Object value) {
    return switch (type) {
      case TINYINT -> ((Long) value).byteValue();
      case SMALLINT -> ((Long) value).shortValue();
      case INT -> ((Long) value).intValue();
      case DATE -> Date.ofEpochDay(((Long) value).intValue());
      case VARCHAR -> new HiveVarchar((String) value, 50);
      case BOOLEAN, BIGINT, STRING -> value;
    };
  }

  private static ObjectInspector inspector(HiveHash type) {
    String name = type == HiveHash.VARCHAR ? "varchar(50)" : type.name().toLowerCase(Locale.ROOT);
    return TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(
        TypeInfoUtils.getTypeInfoFromTypeString(name));
  }
}
