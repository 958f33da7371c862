package dev.cadastre.internal.advise;

import dev.cadastre.Advice;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.table.FilterText;
import java.util.List;
import java.util.Locale;

/** A study as the API shows it. */
record Advised(Study study) implements Advice {
  @Override
  public String table() {
    return study.table().name().toString();
  }

  @Override
  public boolean changesNothing() {
    return study.advice().changesNothing();
  }

  @Override
  public List<String> partitionedBy() {
    return design().spec().fields().stream()
        .map(field -> FilterText.field(field, study.table().schema()))
        .toList();
  }

  @Override
  public String layout() {
    return design().layout().strategy().name().toLowerCase(Locale.ROOT);
  }

  @Override
  public List<String> keys() {
    return design().layout().keys().stream()
        .map(key -> study.advice().facts().name(key.column()))
        .toList();
  }

  @Override
  public List<String> reasons() {
    return List.copyOf(study.advice().reasons());
  }

  @Override
  public List<String> warnings() {
    return List.copyOf(study.advice().warnings());
  }

  @Override
  public double shareReadBefore() {
    return study.advice().scores().get(0).share().files();
  }

  @Override
  public double shareReadPredicted() {
    return study.advice().chosen().share().files();
  }

  @Override
  public long bytesToRewrite() {
    return changesNothing() ? 0 : study.advice().facts().bytes();
  }

  @Override
  public String toString() {
    return changesNothing() ? "change nothing" : study.advice().chosen().label();
  }

  private Design design() {
    return study.advice().chosen().design();
  }

  @Override
  public List<String> bloomFilters() {
    return design().bloomColumns().stream().map(study.advice().facts()::name).sorted().toList();
  }

  @Override
  public String writeMode() {
    return study.advice().writeMode();
  }

  @Override
  public long targetFileBytes() {
    Target target = study.advice().target();
    return target.rows() > 0
        ? Math.round(target.rows() * study.advice().facts().bytesPerRow())
        : target.bytes();
  }
}
