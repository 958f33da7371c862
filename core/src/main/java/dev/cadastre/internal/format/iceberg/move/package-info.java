/** Rewrites Iceberg's metadata for a warehouse's new place. */
@NullMarked
package dev.cadastre.internal.format.iceberg.move;

import org.jspecify.annotations.NullMarked;
