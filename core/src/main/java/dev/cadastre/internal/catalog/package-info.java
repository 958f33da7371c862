/** Finds tables of any format by name. */
@NullMarked
package dev.cadastre.internal.catalog;

import org.jspecify.annotations.NullMarked;
