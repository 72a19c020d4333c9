# SPDX-License-Identifier: (GPL-2.0 OR MIT)
%YAML 1.2
---
$id: http://devicetree.org/schemas/pmukit,test-pmu.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: pmukit test PMU

maintainers:
  - The pmukit project <pmukit@example.invalid>

description:
  A PMU that exists only in software, for testing perf tools. It publishes the
  given format fields, counts at known rates, samples, and can fill AUX buffers
  with Arm SPE or CoreSight ETM trace. The test_pmu module's parameters and
  netlink family use the same terms.

properties:
  compatible:
    const: pmukit,test-pmu

  pmukit,name:
    $ref: /schemas/types.yaml#/definitions/string
    pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}$'
    description: The name under /sys/bus/event_source/devices. It must be free.

  pmukit,model:
    $ref: /schemas/types.yaml#/definitions/string
    enum: [generic, core, uncore, spe, etm]
    default: generic
    description: The kind of PMU.

  pmukit,formats:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 320
    items:
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}=config[0-4]?:(6[0-3]|[1-5]?[0-9])([-,](6[0-3]|[1-5]?[0-9]))*$'
    description:
      Fields, each as NAME=SPEC. They move or join the fields of the spe and etm
      models, and replace those of the others.

  pmukit,aliases:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 2048
    items:
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}=.+$'
    description: Files for events/, each as NAME=TERMS.

  pmukit,caps:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 2048
    items:
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}=.+$'
    description: Files for caps/, each as NAME=TEXT.

  pmukit,options:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 2048
    items:
      pattern: '^[a-z0-9_]+=.+$'
    description: Options of the model, each as KEY=VALUE.

  pmukit,files:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 2048
    items:
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_./-]{0,62}='
    description: Other sysfs files, each as NAME=TEXT or DIRECTORY/NAME=TEXT.

  pmukit,rates:
    $ref: /schemas/types.yaml#/definitions/string-array
    minItems: 1
    maxItems: 2048
    items:
      pattern: '^.*:(0x[0-9a-fA-F]+|[0-9]+)$'
    description:
      Rates, each as TERMS:N. An event that matches TERMS counts N for each
      microsecond that it runs.

  pmukit,counters:
    $ref: /schemas/types.yaml#/definitions/uint32
    minimum: 1
    description: How many events may run at once on a CPU. Any number by default.

  pmukit,cpus:
    $ref: /schemas/types.yaml#/definitions/string
    pattern: '^[0-9]+([-,][0-9]+)*$'
    description:
      The logical CPUs that it serves, such as "0-1,4". All by default, or for
      the uncore model the first.

  pmukit,scramble:
    $ref: /schemas/types.yaml#/definitions/uint32-array
    minItems: 1
    maxItems: 2
    description:
      Moves the fields to sparse positions that this seed chooses. With two
      cells, the first is the high half.

  pmukit,strict:
    type: boolean
    description: Refuse an event that sets bits outside every field.

required:
  - compatible
  - pmukit,name

additionalProperties: false

examples:
  - |
    test-pmu {
        compatible = "pmukit,test-pmu";
        pmukit,name = "demo";
        pmukit,formats = "event=config:0-7", "mode=config1:1,6-10,44";
        pmukit,aliases = "loads=event=3,mode=0x41";
    };
...
