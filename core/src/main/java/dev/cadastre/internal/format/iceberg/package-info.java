/** Apache Iceberg tables. */
@NullMarked
package dev.cadastre.internal.format.iceberg;

import org.jspecify.annotations.NullMarked;
