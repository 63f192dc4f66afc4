"""TensorBoard's protobuf messages, built from a table.

Generated code would tie us to a range of protobuf versions, and the default descriptor pool
would clash with TensorBoard's own classes. Only field numbers reach the file, so enums are
plain ints here, and messages that we never look into are bytes. These classes can't be
pickled: keep them out of public objects.
"""

from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any

# Each field is "number name type". A `*` repeats the type, and `|group` puts it in a oneof.
# The two fields numbered 1000 are our own; other readers pass over them.
_MESSAGES = {
    "Event": """1 wall_time double, 2 step int64, 3 file_version string|what,
        4 graph_def bytes|what, 5 summary Summary|what, 6 log_message bytes|what,
        7 session_log SessionLog|what, 8 tagged_run_metadata bytes|what,
        9 meta_graph_def bytes|what, 10 source_metadata SourceMetadata""",
    "SourceMetadata": "1 writer string",
    "SessionLog": "1 status int32, 2 checkpoint_path string, 3 msg string",
    "Summary": "1 value SummaryValue*",
    "SummaryValue": """1 tag string, 2 simple_value float|form, 3 obsolete bytes|form,
        4 image Image|form, 5 histo Histogram|form, 6 audio Audio|form, 8 tensor Tensor|form,
        7 node_name string, 9 metadata SummaryMetadata, 1000 exact double|extra""",
    "Image": "1 height int32, 2 width int32, 3 colorspace int32, 4 encoded_image_string bytes",
    "Audio": """1 sample_rate float, 2 num_channels int64, 3 length_frames int64,
        4 encoded_audio_string bytes, 5 content_type string""",
    "Histogram": """1 min double, 2 max double, 3 num double, 4 sum double, 5 sum_squares double,
        6 bucket_limit double*, 7 bucket double*""",
    "SummaryMetadata": """1 plugin_data PluginData, 2 display_name string, 3 description string,
        4 data_class int32""",
    "PluginData": "1 plugin_name string, 2 content bytes",
    "Tensor": """1 dtype int32, 2 tensor_shape Shape, 4 tensor_content bytes, 5 float_val float*,
        6 double_val double*, 7 int_val int32*, 8 string_val bytes*, 9 scomplex_val float*,
        10 int64_val int64*, 11 bool_val bool*, 12 dcomplex_val double*, 13 half_val int32*,
        16 uint32_val uint32*, 17 uint64_val uint64*""",
    "Shape": "2 dim Dim*",
    "Dim": "1 size int64",
    "HParamsPluginData": """1 version int32, 2 experiment Experiment|data,
        3 session_start_info SessionStartInfo|data, 4 session_end_info SessionEndInfo|data,
        1000 exact bytes|extra""",
    "Experiment": """1 description string, 2 user string, 3 time_created_secs double,
        4 hparam_infos HParamInfo*, 5 metric_infos MetricInfo*, 6 name string""",
    "HParamInfo": """1 name string, 2 display_name string, 3 description string, 4 type int32,
        5 domain_discrete ListValue|domain, 6 domain_interval Interval|domain""",
    "Interval": "1 min_value double, 2 max_value double",
    "MetricInfo": """1 name MetricName, 3 display_name string, 4 description string,
        5 dataset_type int32""",
    "MetricName": "1 group string, 2 tag string",
    "SessionStartInfo": """1 hparams Entry*, 2 model_uri string, 3 monitor_url string,
        4 group_name string, 5 start_time_secs double""",
    "SessionEndInfo": "1 status int32, 2 end_time_secs double",
    "Entry": "1 key string, 2 value Value",
    "Value": """1 null_value int32|kind, 2 number_value double|kind, 3 string_value string|kind,
        4 bool_value bool|kind, 5 struct_value Struct|kind, 6 list_value ListValue|kind""",
    "Struct": "1 fields Entry*",
    "ListValue": "1 values Value*",
    "PrCurvePluginData": "2 num_thresholds uint32",
    "MeshPluginData": """2 name string, 3 content_type int32, 5 json_config string,
        6 shape int32*, 7 components uint32""",
    "Layout": "2 category Category*",
    "Category": "1 title string, 2 chart Chart*",
    "Chart": "1 title string, 2 multiline Multiline|content, 3 margin Margin|content",
    "Multiline": "1 tag string*",
    "Margin": "1 series Band*",
    "Band": "1 value string, 2 lower string, 3 upper string",
    "ProjectorConfig": "2 embeddings EmbeddingInfo*",
    "EmbeddingInfo": """1 tensor_name string, 2 metadata_path string, 5 sprite Sprite,
        6 tensor_path string""",
    "Sprite": "1 image_path string, 2 single_image_dim uint32*",
}


def _build_pool() -> Any:
    field_type: Any = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="tfevents_py", package="tf", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        groups: dict[str, int] = {}
        for spec in fields.split(","):
            number, name, declared = spec.split()
            kind, _, group = declared.rstrip("*").partition("|")
            label = field_type.LABEL_REPEATED if "*" in declared else field_type.LABEL_OPTIONAL
            field = message.field.add(name=name, number=int(number), label=label)
            if kind in _MESSAGES:
                field.type, field.type_name = field_type.TYPE_MESSAGE, f".tf.{kind}"
            else:
                field.type = getattr(field_type, f"TYPE_{kind.upper()}")
            if group:
                field.oneof_index = groups.setdefault(group, len(groups))
        for group in groups:
            message.oneof_decl.add(name=group)
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool


def _message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"tf.{name}"))


_POOL = _build_pool()
EventMessage = _message_class("Event")
MetadataMessage = _message_class("SummaryMetadata")
HParamsMessage = _message_class("HParamsPluginData")
PrCurveMessage = _message_class("PrCurvePluginData")
MeshMessage = _message_class("MeshPluginData")
LayoutMessage = _message_class("Layout")
ProjectorMessage = _message_class("ProjectorConfig")
