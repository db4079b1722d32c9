/* What a JVM's own JFR has flushed into the folder that repository/jvm_folder.h describes. */
#pragma once

#include "base/buffer.h"

/* Zeroed, it is empty. */
struct jvm_chunks {
    struct buffer files;  /* struct chunk_file; for chunk_files_free. Some may repeat others. */
    struct buffer chunks; /* The same in order, and each once. */
    bool is_complete;     /* The recording has stopped, and all of it is here. */
};

/* Takes the process's folder. False if its JVM was not recording. */
bool jvm_chunks_read_folder(struct jvm_chunks *jvm, int folder);

/* Takes the JVM's own folder of chunks. False if there are none. */
bool jvm_chunks_read_repository(struct jvm_chunks *jvm, int repository);

/* Takes over the descriptor of a whole recording. */
void jvm_chunks_read_file(struct jvm_chunks *jvm, int fd);

void jvm_chunks_free(struct jvm_chunks *jvm);
