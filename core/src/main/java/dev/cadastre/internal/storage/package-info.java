/** Files on disk and in object storage. */
@NullMarked
package dev.cadastre.internal.storage;

import org.jspecify.annotations.NullMarked;
