#include "pipeline/formats.h"

#include "debezium/debezium_format.h"

static const bl_format *const formats[] = {&bl_json_format, &bl_debezium_format, &bl_estuary_format,
                                           &bl_avro_format, &bl_sql_format};

const bl_format *bl_format_choose(const bl_config *config)
{
    return formats[config->format];
}
