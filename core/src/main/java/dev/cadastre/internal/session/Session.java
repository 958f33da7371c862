package dev.cadastre.internal.session;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.table.TableName;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings that SET changes. They last as long as one {@code Cadastre}. */
public final class Session {
  /** A setting, with the pattern of its values. */
  public enum Setting {
    TIME_ZONE("timezone", "UTC", ".+"),
    MAX_PARTITIONS("cadastre.max_partitions", "10000", "[1-9]\\d{0,8}"),
    OVERWRITE_MODE("cadastre.overwrite_mode", "dynamic", "dynamic|static"),
    QUERY_LOG("cadastre.query_log", "true", "true|false"),
    PRUNING("cadastre.pruning", "true", "true|false"),
    BUCKET_JOIN("cadastre.bucket_join", "auto", "auto|always|never"),
    REDUCERS("mapreduce.job.reduces", "-1", "-1|[1-9]\\d{0,3}");

    private final String key;
    private final String initial;
    private final String pattern;

    Setting(String key, String initial, String pattern) {
      this.key = key;
      this.initial = initial;
      this.pattern = pattern;
    }

    public String key() {
      return key;
    }
  }

  private final Map<Setting, String> changed = new EnumMap<>(Setting.class);
  private String namespace = TableName.DEFAULT_NAMESPACE;

  public String get(Setting setting) {
    return changed.getOrDefault(setting, setting.initial);
  }

  public boolean isOn(Setting setting) {
    return get(setting).equals("true");
  }

  public int number(Setting setting) {
    return Integer.parseInt(get(setting));
  }

  /** Changes a setting or, with null, resets it. */
  public void set(Setting setting, @Nullable String value) {
    String plain =
        value == null
            ? setting.initial
            : setting == Setting.TIME_ZONE ? value : value.toLowerCase(Locale.ROOT);
    plain =
        setting.pattern.equals("true|false")
            ? plain.replaceFirst("^on$", "true").replaceFirst("^off$", "false")
            : plain;
    if (!plain.matches(setting.pattern)) {
      String allowed =
          setting.pattern.contains("\\d")
              ? "a positive whole number"
              : setting.pattern.replace("|", " or ");
      throw badInput(setting.key + " must be " + allowed + ", not '" + value + "'.");
    }
    changed.put(setting, plain);
  }

  public String namespace() {
    return namespace;
  }

  public void use(String newNamespace) {
    namespace = newNamespace;
  }
}
