/** Hive folders as tables. */
@NullMarked
package dev.cadastre.internal.format.hive;

import org.jspecify.annotations.NullMarked;
