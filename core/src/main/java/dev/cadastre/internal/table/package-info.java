/** Iceberg and Hive tables as files, statistics and commits. */
@NullMarked
package dev.cadastre.internal.table;

import org.jspecify.annotations.NullMarked;
